# @package _global_
# Edges, each as of its time. task=edge becomes this if the data has times.
defaults:
  - override /trainer: sampled
  - override /model: time_sage

task:
  _target_: gnnrun.tasks.in_time.labelled.EdgeInTime
  metric: auto # accuracy, macro_f1, roc_auc, average_precision, rmse or mae
  loss: auto # for numbers: mse, l1 or huber; auto: the error that is the metric
  class_weights: none # none or balanced
  positive: null # of two classes; null: 1, true or yes, else the rarer
  rare: auto # true: score by average precision, calibrate, and fit a threshold; auto: if your own positives are rare
  threshold: null # the probability from which the positive class is predicted; null: fitted if it is rare
  reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
  past_labels: true # whether the labels of earlier edges are inputs
  fixed_dates: [] # columns of dates that are set once, though they look as if events overwrote them
  neighbours: latest # which earlier neighbours are drawn, or random
  head_dropout: 0.1
trainer:
  fanout: 5
  batch_size: auto
  patience: 4
  schedule: cosine
epochs: 10
lr: 0.002
weight_decay: 0.0
