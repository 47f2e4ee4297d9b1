# @package _global_
# GIN on the CSL rings, over five folds: it is at chance until random walks tell the nodes apart.
defaults:
  - override /dataset: csl

skip: residual
layers: 2
hidden: 64
epochs: 60
task:
  batch_size: 16
split:
  fold: all

hydra:
  sweeper:
    params:
      transform: none,random_walk
      seed: range(3)
