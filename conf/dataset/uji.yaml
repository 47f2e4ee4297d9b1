# @package _global_
# WiFi scans in three buildings, with their positions (UJIIndoorLoc).
defaults:
  - override /task: locate
  - override /model: sage
  - override /graph: proximity

dataset:
  _target_: gnnrun.datasets.public.uji.UJI
  path: null # other scans in the same format
