# @package _global_
# GCN on Cora's public split, as in its paper.
defaults:
  - override /dataset: cora
  - override /model: gcn

hydra:
  sweeper:
    params:
      seed: range(10)
