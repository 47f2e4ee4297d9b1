# @package _global_
# GCN on CiteSeer's public split, as in its paper.
defaults:
  - override /dataset: citeseer
  - override /model: gcn

hydra:
  sweeper:
    params:
      seed: range(10)
