# @package _global_
# Your own (user, item, rating) table.
defaults:
  - override /task: rating
  - override /model: filter_gnn
  - override /graph: correlation

dataset:
  _target_: gnnrun.data.ratings.RatingTable
  path: null
  user: null
  item: null
  rating: null
  split: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
