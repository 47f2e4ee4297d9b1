# @package _global_
# Which link comes next. task=link becomes this if the data has times.
defaults:
  - override /trainer: sampled
  - override /model: time_sage

task:
  _target_: gnnrun.tasks.in_time.link.LinkInTime
  metric: auto # roc_auc or average_precision
  negatives: 1 # for each link in training
  reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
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
