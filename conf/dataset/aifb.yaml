# @package _global_
# A research institute's knowledge graph: which group is each person in? Needs rdflib.
defaults:
  - override /model: rgcn

dataset:
  _target_: gnnrun.datasets.public.knowledge_graphs.AIFB
