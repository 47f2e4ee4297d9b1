# @package _global_
# GCNII with 64 layers on Cora's public split, as in its paper.
defaults:
  - override /dataset: cora
  - override /model: gcnii

hydra:
  sweeper:
    params:
      seed: range(3)
