# @package _global_
# 1,113 proteins, enzymes or not.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.public.graphs.TU
  name: PROTEINS
  attributes: false
