# @package _global_
# Classes or numbers for whole graphs, or for windows of sensor data.
task:
  _target_: gnnrun.tasks.graph.GraphTask
  metric: auto # accuracy, macro_f1, roc_auc, average_precision, rmse or mae
  loss: auto # for numbers: mse, l1 or huber; auto: the error that is the metric
  class_weights: none # none or balanced
  positive: null # of two classes; null: 1, true or yes, else the rarer
  rare: auto # true: score by average precision, calibrate, and fit a threshold; auto: if your own positives are rare
  threshold: null # the probability from which the positive class is predicted; null: fitted if it is rare
  batch_size: 64
  levels: 2 # of topk, sag and edge pooling
  ratio: 0.5 # of nodes that topk and sag keep
  clusters: 8 # of diff pooling
  head_dropout: 0.0
  drop_nodes: 0.0 # left out of each training graph
  reference: auto # what to compare with: boosting, forest, knn, morgan or none; auto: boosting on your own data
  sensor_width: 16 # of the row learned for each sensor
  window_features: readings # of a series; or statistics: twelve numbers that sum up each channel
  jitter: 0.0 # random gain and offset of sensor channels in training
pooling: mean
epochs: 100
hidden: 64
dropout: 0.0
lr: 0.003
weight_decay: 0.0
