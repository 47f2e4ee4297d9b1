# @package _global_
# A filter GNN on all items of MovieLens 100k, split u1.
defaults:
  - override /dataset: movielens
  - override /model: filter_gnn

layers: 1
epochs: 10
trainer:
  schedule: cosine
