# @package _global_
# A filter, a GNN and a penalised GNN for one film, on deformed graphs.
defaults:
  - override /dataset: movielens
  - override /split: random

graph:
  min_ratings: 135 # 150 ratings, less the share of held-out users
task:
  item: 258 # Contact
  centre: false
  batch_size: 16
epochs: 40
probes: [stability]
variants:
  filter: [model=filter, model.taps=5]
  gnn: [model=filter_gnn, model.taps=5, layers=1]
  penalised: [model=filter_gnn, model.taps=5, layers=1, model.lipschitz=0.05]

hydra:
  sweeper:
    params:
      seed: range(5)
