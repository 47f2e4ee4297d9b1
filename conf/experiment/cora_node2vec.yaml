# @package _global_
# node2vec on Cora, scored by a linear probe.
defaults:
  - override /dataset: cora
  - override /model: node2vec
  - override /task: walks

hydra:
  sweeper:
    params:
      seed: range(3)
