# @package _global_
# 1,797 handwritten digits in a 10-nearest-neighbour graph; needs no download.
defaults:
  - override /graph: knn
  - override /split: per_class

dataset:
  _target_: gnnrun.datasets.public.networks.Digits
