# @package _global_
# Masked reconstruction on Cora, scored by a linear probe.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: reconstruct

dataset:
  scaling: none
feature_norm: batch
task:
  hide: edges

hydra:
  sweeper:
    params:
      seed: range(3)
