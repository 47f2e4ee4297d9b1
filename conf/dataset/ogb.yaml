# @package _global_
# A folder of the Open Graph Benchmark, with its split; add task=graph for many graphs.
dataset:
  _target_: gnnrun.datasets.libraries.ogb.OGB
  path: null # the folder that holds raw and split
  split: null # a folder in split, if there are several
  directed: false
  label_type: auto # class or number
  scaling: none # none, rows or standard
  integers: codes # or numbers: what features are that are stored as whole numbers
