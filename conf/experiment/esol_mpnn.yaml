# @package _global_
# An MPNN on ESOL, over five random folds.
defaults:
  - override /dataset: esol
  - override /model: mpnn
  - override /split: kfold

layers: 3
skip: residual
aggregation: sum
pooling: sum
trainer:
  schedule: cosine
split:
  folds: 5
