# @package _global_
# ComplEx on UMLS, over a table of embeddings.
defaults:
  - override /dataset: umls
  - override /model: mlp

layers: 1
hidden: 128
dropout: 0.1
epochs: 400

hydra:
  sweeper:
    params:
      seed: range(3)
