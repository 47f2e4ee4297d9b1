# @package _global_
# Common neighbours (NCN) on Cora, with 70% of the links for training, 10% for validation and 20% for testing.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: link
  - override /split: random

split:
  train: 0.7
  val: 0.1
task:
  decoder: ncn
  metric: hits_at_100
model:
  input_dropout: 0.85
layers: 1
hidden: 256
lr: 0.003
epochs: 200

hydra:
  sweeper:
    params:
      seed: range(3)
