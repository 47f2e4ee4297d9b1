# @package _global_
# 1,000 actors' networks from two genres.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.public.graphs.TU
  name: IMDB-BINARY
  attributes: false
