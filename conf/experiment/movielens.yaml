# @package _global_
# GC-MC on MovieLens 100k, split u1.
defaults:
  - override /dataset: movielens
  - override /model: gcmc

epochs: 800
dropout: 0.8
weight_decay: 0.00002
model:
  input_dropout: 0.1
split:
  val: 0.05

hydra:
  sweeper:
    params:
      seed: range(3)
