# @package _global_
# Your own (head, relation, tail) table, or a folder with train, valid and test.
defaults:
  - override /task: link
  - override /model: mlp

dataset:
  _target_: gnnrun.data.triples.Triples
  path: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
