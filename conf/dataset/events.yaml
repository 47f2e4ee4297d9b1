# @package _global_
# Your own log of time, sensor, value and activity.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /graph: event_chain

dataset:
  _target_: gnnrun.data.events.EventTable
  path: null
  time: null
  subject: null
  label: null
  label_type: auto # class or number
  window: 30
  stride: 5
  gap: null # seconds of silence that break a window; 12 hours by default
  sensor: null
  value: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
