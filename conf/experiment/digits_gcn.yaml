# @package _global_
# The default run, on five seeds.
defaults:
  - override /dataset: digits
  - override /model: gcn

hydra:
  sweeper:
    params:
      seed: range(5)
