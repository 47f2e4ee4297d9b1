# @package _global_
# Your own (user, item, rating) table.
defaults:
  - override /task: rating
  - override /model: filter_gnn
  - override /graph: correlation

dataset:
  _target_: gnnrun.datasets.own.ratings.RatingTable
  path: null
  user: null
  item: null
  rating: null
  split: null # a column of train, val and test; null finds one, none ignores it
  time: null # a column of times; null finds time, timestamp or date, none ignores it
  dates: auto # whether times that are numbers are a spreadsheet's dates: serial or plain
  layout: auto # or plain: take columns by position, and infer nothing
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
