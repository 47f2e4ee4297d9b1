# @package _global_
# GraphSAGE on Cora's public split.
defaults:
  - override /dataset: cora
  - override /model: sage

hydra:
  sweeper:
    params:
      seed: range(10)
