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
  layout: auto # or plain: take columns by position, and infer nothing
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
