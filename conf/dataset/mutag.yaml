# @package _global_
# 188 molecules, mutagenic or not.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.public.graphs.TU
  name: MUTAG
  attributes: false
