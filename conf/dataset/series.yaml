# @package _global_
# Your own table of time and sensor channels.
defaults:
  - override /task: graph
  - override /model: graph_conv_lstm
  - override /graph: similarity

dataset:
  _target_: gnnrun.data.series.SeriesTable
  path: null
  time: null
  subject: null
  label: null
  label_type: auto # class or number
  window: 30
  stride: 5
  gap: null # a longer wait breaks a window; 1.5 periods by default
  sensors: auto # columns, or each sensor with its columns
  ignore: []
  positions: null # a table of sensor, x, y
  distances: null # a table of two sensors and their distance
  edges: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
