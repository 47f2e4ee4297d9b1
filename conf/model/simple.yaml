# @package _global_
# Own row and mean of the neighbours, each with its own weights.
model:
  _target_: gnnrun.models.encoders.convolution.simple.Simple
  activation: relu
layers: 2
hidden: 16
dropout: 0.0
self_loops: false
normalization: mean
skip: none
feature_norm: none
drop_edge: 0.0
