# @package _global_
# Your own log of time, sensor, value and activity.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /graph: event_chain

dataset:
  _target_: gnnrun.datasets.own.sensors.events.EventTable
  path: null
  time: null
  dates: auto # whether numbers are a spreadsheet's dates: serial or plain
  subject: null
  label: null
  label_type: auto # class or number
  split: null # a column of train, val and test; null finds one, none ignores it
  window: 30
  stride: 5
  gap: null # seconds of silence that break a window; 12 hours by default
  sensor: null
  value: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
  missing_labels: null # in place of missing, for the labels
  class_order: training # or sorted
