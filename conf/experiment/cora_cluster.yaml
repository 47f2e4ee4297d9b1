# @package _global_
# k-means on Deep Graph Infomax embeddings of Cora's nodes.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: cluster

layers: 1
hidden: 512
task:
  form: summary

hydra:
  sweeper:
    params:
      seed: range(3)
