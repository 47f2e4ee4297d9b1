# @package _global_
# Two homes' sensor intervals and diaries of activities.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /graph: event_chain
  - override /split: time

dataset:
  _target_: gnnrun.datasets.public.homes.Ordonez
  home: B # or A
  path: null # another recording in the same format
  window: 10
  stride: 1
  gap: null
