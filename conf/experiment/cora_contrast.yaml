# @package _global_
# Contrast of two views on Cora, scored by a linear probe.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: contrast

dropout: 0.3
feature_norm: batch
lr: 0.01
epochs: 150
task:
  temperature: 0.7

hydra:
  sweeper:
    params:
      seed: range(3)
