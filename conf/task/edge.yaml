# @package _global_
# A class or a number for each edge.
task:
  _target_: gnnrun.tasks.edge.EdgeTask
  metric: auto # accuracy, macro_f1, roc_auc, average_precision, rmse or mae
  loss: auto # for numbers: mse, l1 or huber; auto: the error that is the metric
  class_weights: none # none or balanced
  positive: null # of two classes; null: 1, true or yes, else the rarer
  rare: auto # true: score by average precision, calibrate, and fit a threshold; auto: if your own positives are rare
  threshold: null # the probability from which the positive class is predicted; null: fitted if it is rare
  reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
hidden: 32
dropout: 0.0
weight_decay: 0.0
