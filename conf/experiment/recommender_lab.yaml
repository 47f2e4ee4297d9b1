# @package _global_
# Predicting one film's rating: dense models against graph models, on ten splits of its raters.
defaults:
  - override /dataset: movielens
  - override /split: random

graph:
  min_ratings: 135 # 150 ratings, less the share of held-out users
task:
  item: 258 # Contact
  batch_size: 16
epochs: 40
variants:
  linear: [model=linear]
  dense: [model=dense]
  filter: [model=filter]
  gnn: [model=filter_gnn, layers=1]

hydra:
  sweeper:
    params:
      task.centre: false,true
      seed: range(10)
