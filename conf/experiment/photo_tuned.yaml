# @package _global_
# A GraphSAGE with learned residuals on Amazon Photo, with the settings and the split of tunedGNN (Luo et al.).
# It stops early, where they train for all the epochs.
defaults:
  - override /dataset: amazon_photo
  - override /model: sage
  - override /split: public

dataset:
  scaling: rows
  split: tunedgnn
split:
  repeats: apart
model:
  input_dropout: 0.0
layers: 6
hidden: 64
dropout: 0.2
self_loops: true
skip: learned
feature_norm: layer
lr: 0.001
weight_decay: 5e-5
epochs: 1000
trainer:
  patience: 100

hydra:
  sweeper:
    params:
      seed: range(3)
