# @package _global_
# GAT on Cora's public split, as in its paper.
defaults:
  - override /dataset: cora
  - override /model: gat

hydra:
  sweeper:
    params:
      seed: range(5)
