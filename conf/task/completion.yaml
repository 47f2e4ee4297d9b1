# @package _global_
# Ratings, from the graph of users and items.
defaults:
  - override /model: gcmc

task:
  _target_: gnnrun.tasks.user_items.completion.CompletionTask
  metric: auto # rmse or mae
  hide: 0.3 # share of the ratings that each step takes out of the graph and predicts
  bases: 4 # bilinear forms that the levels of rating share
trainer:
  schedule: cosine
hidden: 75
epochs: 400
lr: 0.02
weight_decay: 0.0
