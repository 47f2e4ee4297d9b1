# @package _global_
# Where links join different classes, a GCN loses to a model that reads no edges.
defaults:
  - override /dataset: texas

hidden: 64
split:
  fold: all

hydra:
  sweeper:
    params:
      model: mlp,gcn,sage
