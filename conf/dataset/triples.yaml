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
  time: null # a column of times; null finds it, none ignores it
  dates: auto # whether times that are numbers are a spreadsheet's dates: serial or plain
  layout: auto # or plain: take columns by position, and infer nothing
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
