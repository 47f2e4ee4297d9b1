# @package _global_
# 6,529 triples of medical concepts in 46 relations.
defaults:
  - override /task: link
  - override /model: mlp

dataset:
  _target_: gnnrun.datasets.public.knowledge_graphs.UMLS
