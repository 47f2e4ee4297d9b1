# @package _global_
# 4,110 molecules screened against lung cancer.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.public.graphs.TU
  name: NCI1
  attributes: false
