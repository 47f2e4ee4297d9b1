# @package _global_
# A CASAS smart home: motion and door events, with activities.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /graph: event_chain
  - override /split: time

dataset:
  _target_: gnnrun.datasets.public.homes.CASAS
  home: al-home # or adlnormal
  path: null # another recording in the same format
  window: 30
  stride: 5
  gap: null
