# @package _global_
# Ratings, from earlier ones. task=rating becomes this if the data has times.
defaults:
  - override /trainer: sampled
  - override /model: time_sage

task:
  _target_: gnnrun.tasks.in_time.labelled.RatingInTime
  metric: auto # rmse or mae
  loss: auto # mse, l1 or huber; auto: the error that is the metric
  reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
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
