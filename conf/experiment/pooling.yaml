# @package _global_
# All nine poolings on PROTEINS, over five folds.
defaults:
  - override /dataset: proteins
  - override /model: gin
  - override /split: kfold

layers: 2
hidden: 32
skip: residual
feature_norm: batch
epochs: 30
split:
  repeats: apart # as in the published protocol
  folds: 5

hydra:
  sweeper:
    params:
      pooling: sum,mean,max,min,attention,topk,sag,edge,diff
