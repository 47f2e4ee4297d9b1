# @package _global_
# GIN on IMDB-BINARY, over ten folds.
defaults:
  - override /dataset: imdb_binary
  - override /model: gin
  - override /split: kfold

skip: residual
feature_norm: batch
pooling: mean
layers: 2
hidden: 32
epochs: 40
trainer:
  schedule: cosine
split:
  repeats: apart # as in the published protocol
