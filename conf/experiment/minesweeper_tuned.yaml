# @package _global_
# A deep GCN with learned residuals on Minesweeper's first three splits, with the settings of tunedGNN (Luo et al.).
defaults:
  - override /dataset: minesweeper
  - override /model: gcn

model:
  input_dropout: 0.0
layers: 12
hidden: 64
dropout: 0.2
skip: learned
feature_norm: batch
lr: 0.01
weight_decay: 0.0
epochs: 2000

hydra:
  sweeper:
    params:
      split.fold: range(3)
