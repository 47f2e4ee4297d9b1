# @package _global_
# Your own table of WiFi scans and positions.
defaults:
  - override /task: locate
  - override /model: sage
  - override /graph: proximity

dataset:
  _target_: gnnrun.datasets.own.sensors.scans.ScanTable
  path: null
  unheard: 100
  ignore: []
  positions: null # a table of the access points' places
  split: null # a column of train, val and test; null finds one, none ignores it
  label_copies: drop # or keep: features that copy the label
  row_order: content # or file, for rows that no id tells apart
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
