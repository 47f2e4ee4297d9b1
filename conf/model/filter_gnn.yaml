# @package _global_
# Layers of polynomial filter banks, each with a pointwise nonlinearity.
model:
  _target_: gnnrun.models.encoders.convolution.filter_gnn.FilterGNN
  activation: relu
  taps: 3 # powers 0 to taps - 1 of the shift
  shift: adjacency # adjacency or laplacian
  scaled: true # by the largest eigenvalue
  lipschitz: 0.0 # weight of the penalty on |λh′(λ)|
layers: 2
hidden: 32
dropout: 0.0
self_loops: false
normalization: none
skip: none
feature_norm: none
drop_edge: 0.0
