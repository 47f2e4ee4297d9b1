# @package _global_
# Any TU data set of graphs, by dataset.name.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.data.graph_benchmarks.TU
  name: null
  attributes: false
