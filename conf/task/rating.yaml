# @package _global_
# A user's ratings, from their other ratings.
defaults:
  - override /model: filter_gnn
  - override /graph: correlation

task:
  _target_: gnnrun.tasks.rating.RatingTask
  metric: auto # rmse or mae
  loss: auto # mse, l1 or huber; auto: the error that is the metric
  item: null # one item to predict; null for all
  centre: true # learn what the mean, item bias and user bias leave
  hide: 0.2 # share of ratings that each step predicts
  batch_size: 32 # users
dropout: 0.0
epochs: 20
lr: 0.005
weight_decay: 0.0
