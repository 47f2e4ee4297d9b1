# @package _global_
# Any TU data set of graphs, by dataset.name.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.public.graphs.TU
  name: null
  attributes: false
