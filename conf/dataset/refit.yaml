# @package _global_
# A house's main meter and four appliances, by the minute.
defaults:
  - override /task: disaggregate
  - override /graph: markov
  - override /split: time

dataset:
  _target_: gnnrun.datasets.public.recordings.Refit
  house: 2
  path: null # another recording in the same format
  window: 121
  stride: 2
