# @package _global_
# Your own table of WiFi scans and positions.
defaults:
  - override /task: locate
  - override /model: sage
  - override /graph: proximity

dataset:
  _target_: gnnrun.data.scans.ScanTable
  path: null
  unheard: 100
  ignore: []
  positions: null # a table of the access points' places
  split: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
