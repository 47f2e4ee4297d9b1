# @package _global_
# LightGCN ranks all unseen films of MovieLens 100k, split u1.
defaults:
  - override /dataset: movielens
  - override /task: recommend

split:
  val: 0.05
hidden: 256
lr: 0.03
epochs: 120
trainer:
  schedule: cosine
  patience: null

hydra:
  sweeper:
    params:
      seed: range(3)
