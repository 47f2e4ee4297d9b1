# @package _global_
# A GCN on Cora with and without self-loops, under each normalisation.
defaults:
  - override /dataset: cora
  - override /model: gcn

hydra:
  sweeper:
    params:
      self_loops: true,false
      normalization: none,mean,symmetric
      seed: range(5)
