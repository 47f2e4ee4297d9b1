# @package _global_
# Deep Graph Infomax on Cora, scored by a linear probe.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: contrast

layers: 1
hidden: 512
epochs: 300
task:
  form: summary

hydra:
  sweeper:
    params:
      seed: range(3)
