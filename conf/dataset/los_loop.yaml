# @package _global_
# A week of speeds at 207 road sensors in Los Angeles.
defaults:
  - override /task: forecast
  - override /model: sage
  - override /split: time

dataset:
  _target_: gnnrun.datasets.public.recordings.LosLoop
  path: null # another recording in the same format
  window: 12
  stride: 1
