# @package _global_
# 7,650 products bought together, in 8 categories.
defaults:
  - override /split: per_class

dataset:
  _target_: gnnrun.datasets.public.networks.Amazon
  name: Photo
  scaling: none # none, rows or standard
  split: null # or tunedgnn, with split=public: the split of Luo et al. 2024
lr: 0.002 # a node has hundreds of words, and at 0.01 the first steps switch most ReLUs off
