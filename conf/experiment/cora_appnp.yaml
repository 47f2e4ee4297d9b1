# @package _global_
# APPNP on Cora's public split.
defaults:
  - override /dataset: cora
  - override /model: appnp

hydra:
  sweeper:
    params:
      seed: range(10)
