# @package _global_
# Your own (head, relation, tail) table, or a folder with train, valid and test.
defaults:
  - override /task: link
  - override /model: mlp

dataset:
  _target_: gnnrun.datasets.own.triples.Triples
  path: null
  head: null
  relation: null
  tail: null
  split: null # a column of train, val and test; null finds one, none ignores it
  layout: auto # or plain: take columns by position, and infer nothing
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
