# @package _global_
# Contrast of two views on Cora, scored by a linear probe.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: contrast

hydra:
  sweeper:
    params:
      seed: range(3)
