# @package _global_
# GIN on NCI1, over ten folds.
defaults:
  - override /dataset: nci1
  - override /model: gin
  - override /split: kfold

skip: residual
feature_norm: batch
pooling: mean
layers: 4
hidden: 64
epochs: 40
trainer:
  schedule: cosine
split:
  repeats: apart # as in the published protocol
