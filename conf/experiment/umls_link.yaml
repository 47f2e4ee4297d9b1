# @package _global_
# ComplEx on UMLS, over a table of embeddings.
defaults:
  - override /dataset: umls
  - override /model: mlp

layers: 1
hidden: 400
dropout: 0.1
lr: 0.05
epochs: 50
trainer:
  schedule: cosine

hydra:
  sweeper:
    params:
      seed: range(3)
