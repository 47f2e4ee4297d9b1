# @package _global_
# The simplest message-passing model on Cora, with 2 layers and with 16.
defaults:
  - override /dataset: cora
  - override /model: simple

dataset:
  scaling: none
hidden: 16
epochs: 50
lr: 0.01
weight_decay: 5e-4

hydra:
  sweeper:
    params:
      layers: 2,16
      seed: range(5)
