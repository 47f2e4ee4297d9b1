# @package _global_
# Graph U-Net on Cora's public split.
defaults:
  - override /dataset: cora
  - override /model: graph_unet

model:
  input_dropout: 0.9

hydra:
  sweeper:
    params:
      seed: range(5)
