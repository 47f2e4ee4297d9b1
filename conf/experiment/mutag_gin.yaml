# @package _global_
# GIN on MUTAG, over ten folds.
defaults:
  - override /dataset: mutag
  - override /model: gin
  - override /split: kfold

skip: residual
feature_norm: batch
pooling: sum
layers: 3
hidden: 32
epochs: 100
trainer:
  schedule: cosine
  monitor: loss
task:
  batch_size: 32
