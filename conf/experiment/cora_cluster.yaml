# @package _global_
# k-means on contrastive embeddings of Cora's nodes.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /task: cluster

hydra:
  sweeper:
    params:
      seed: range(3)
