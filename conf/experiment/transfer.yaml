# @package _global_
# The same weights on more films, and on larger samples of a graphon.
defaults:
  - override /model: filter_gnn

probes: [transfer]
variants:
  movielens: [dataset=movielens, split=random, graph.min_ratings=135, task.item=258, task.batch_size=16, layers=1]
  graphon: [dataset=graphon, dataset.size=300]

hydra:
  sweeper:
    params:
      seed: range(3)
