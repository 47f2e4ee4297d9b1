# @package _global_
# GC-MC on MovieLens 100k, split u1.
defaults:
  - override /dataset: movielens
  - override /model: gcmc

split:
  val: 0.05

hydra:
  sweeper:
    params:
      seed: range(3)
