# @package _global_
# LightGCN ranks all unseen films of MovieLens 100k, split u1.
defaults:
  - override /dataset: movielens
  - override /task: recommend

split:
  val: 0.05
hidden: 256

hydra:
  sweeper:
    params:
      seed: range(3)
