# A class or a number for each node.
_target_: gnnrun.tasks.node.NodeTask
metric: auto # accuracy, macro_f1, roc_auc, average_precision, rmse or mae
loss: auto # for numbers: mse, l1 or huber; auto: the error that is the metric
class_weights: none # none or balanced
positive: null # of two classes; null: 1, true or yes, else the rarer
rare: auto # true: score by average precision, calibrate, and fit a threshold; auto: if your own positives are rare
threshold: null # the probability from which the positive class is predicted; null: fitted if it is rare
reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
compute: needed # only the nodes that can affect the loss; or all, which is slower
