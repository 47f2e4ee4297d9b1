# @package _global_
# SGC on Cora's public split.
defaults:
  - override /dataset: cora
  - override /model: sgc

layers: 3

hydra:
  sweeper:
    params:
      seed: range(10)
