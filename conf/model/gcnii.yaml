# @package _global_
# A deep GCN with an initial connection and weights near the identity.
model:
  _target_: gnnrun.models.encoders.convolution.gcnii.GCNII
  alpha: 0.1 # share of the first embeddings that each round mixes back in
  theta: 0.5 # the larger, the further the layers may move from the identity
  layer_weight_decay: 0.01 # for the layers, in place of weight_decay
layers: 64
hidden: 64
dropout: 0.6
self_loops: true
normalization: symmetric
epochs: 1500
skip: none
feature_norm: none
drop_edge: 0.0
trainer:
  patience: 100
  monitor: loss
