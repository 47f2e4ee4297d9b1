# @package _global_
# GINE and GPS on ZINC's penalised logP, with a random-walk encoding.
defaults:
  - override /dataset: zinc
  - override /model: gine
  - override /transform: random_walk

layers: 4
hidden: 64
feature_norm: batch
pooling: sum
lr: 0.003
task:
  metric: mae
trainer:
  schedule: cosine
  warmup: 2
variants:
  gine: [epochs=100]
  gps: [model=gps, epochs=25]
