# @package _global_
# Activities of unseen people on DSADS: each of the eight is left out in turn, with and without edges between sensors.
defaults:
  - override /dataset: dsads
  - override /model: sage

layers: 1
hidden: 128
dropout: 0.4
pooling: sensors
epochs: 10
split:
  fold: all
task:
  window_features: statistics
  head_dropout: 0.5
  drop_nodes: 0.3
  batch_size: 128
  reference: forest
trainer:
  schedule: cosine

hydra:
  sweeper:
    params:
      graph: body,learned,none
