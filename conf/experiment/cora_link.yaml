# @package _global_
# A graph autoencoder on Cora, with 85% of the links for training, 5% for validation and 10% for testing.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: link

hydra:
  sweeper:
    params:
      seed: range(10)
