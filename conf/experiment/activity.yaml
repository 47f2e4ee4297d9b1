# @package _global_
# Activities of unseen people on DSADS, with each way of joining the sensors.
defaults:
  - override /dataset: dsads

hidden: 32
dropout: 0.2
pooling: sum
epochs: 15
model:
  shape_dropout: 0.9
task:
  jitter: 1.0
  drop_nodes: 0.2
  reference: forest
trainer:
  schedule: cosine

hydra:
  sweeper:
    params:
      graph: body,similarity,learned,none
