# @package _global_
# Renumbering the nodes of MUTAG changes the answer of an MLP on the adjacency matrix, and not that of a GNN.
defaults:
  - override /dataset: mutag

pooling: sum
probes: [equivariance]

hydra:
  sweeper:
    params:
      model: gin,flat_mlp
      seed: range(3)
