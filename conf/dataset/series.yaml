# @package _global_
# Your own table of time and sensor channels.
defaults:
  - override /task: graph
  - override /model: graph_conv_lstm
  - override /graph: similarity

dataset:
  _target_: gnnrun.datasets.own.sensors.series.SeriesTable
  path: null
  time: null
  dates: auto # whether numbers are a spreadsheet's dates: serial or plain
  subject: null
  label: null
  label_type: auto # class or number
  split: null # a column of train, val and test; null finds one, none ignores it
  window: 30
  stride: 5
  gap: null # a longer wait breaks a window; 1.5 periods by default
  sensors: auto # columns, or each sensor with its columns
  features: null # all other columns of numbers
  ignore: []
  positions: null # a table of sensor, x, y
  distances: null # a table of two sensors and their distance
  edges: null
  label_copies: drop # or keep: features that copy the label
  layout: auto # or plain: take columns by position, and infer nothing
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
  missing_labels: null # in place of missing, for the labels
  class_order: training # or sorted
