# @package _global_
# Do the edge masks of gnnrun explain find the houses of BA-Shapes?
defaults:
  - override /dataset: ba_shapes
  - override /model: gcn

layers: 3
hidden: 32
dropout: 0.0
skip: concat
weight_decay: 0.0
epochs: 600
probes: [explanation]

hydra:
  sweeper:
    params:
      seed: range(3)
