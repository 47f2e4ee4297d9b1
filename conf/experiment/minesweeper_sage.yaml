# @package _global_
# A deep residual GraphSAGE on the ten splits of Minesweeper.
defaults:
  - override /dataset: minesweeper
  - override /model: sage

layers: 5
hidden: 32
dropout: 0.1
skip: residual
feature_norm: batch
weight_decay: 0.0
epochs: 300
split:
  fold: all
