# @package _global_
# GIN on PROTEINS, over ten folds.
defaults:
  - override /dataset: proteins
  - override /model: gin
  - override /split: kfold

skip: residual
feature_norm: batch
pooling: sum
layers: 3
hidden: 32
epochs: 40
trainer:
  schedule: cosine
split:
  repeats: apart # as in the published protocol
