# @package _global_
# Typed attention on the films, directors and actors of IMDB.
defaults:
  - override /dataset: imdb
  - override /model: typed_gat

skip: residual
weight_decay: 0.01

hydra:
  sweeper:
    params:
      seed: range(5)
