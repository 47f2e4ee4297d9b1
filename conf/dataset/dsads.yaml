# @package _global_
# 19 daily and sports activities, from five body-worn units on eight people.
defaults:
  - override /task: graph
  - override /model: graph_conv_lstm
  - override /graph: body
  - override /split: subject

dataset:
  _target_: gnnrun.datasets.public.recordings.DSADS
  path: null # another recording in the same format
  window: 100
  stride: 25
