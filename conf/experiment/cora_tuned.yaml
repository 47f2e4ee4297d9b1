# @package _global_
# A wide GCN with a linear head on Cora, with the settings and the split of tunedGNN (Luo et al.).
# It stops early, where they train for all the epochs.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /split: planetoid

dataset:
  scaling: none
split:
  repeats: apart
split_seed: 123
model:
  input_dropout: 0.0
  linear_head: true
layers: 3
hidden: 512
dropout: 0.7
lr: 0.001
weight_decay: 5e-4
epochs: 500
trainer:
  patience: 100

hydra:
  sweeper:
    params:
      seed: range(3)
