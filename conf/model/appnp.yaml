# @package _global_
# An MLP's predictions, spread by personalised PageRank.
model:
  _target_: gnnrun.models.encoders.convolution.appnp.APPNP
  alpha: 0.1 # share of the first embeddings that each round mixes back in
layers: 10
hidden: 64
dropout: 0.5
self_loops: true
normalization: symmetric
skip: none
feature_norm: none
drop_edge: 0.0
