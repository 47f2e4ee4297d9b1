# @package _global_
# Layers of polynomial filter banks, each with a pointwise nonlinearity.
model:
  _target_: gnnrun.models.encoders.convolution.filter_gnn.FilterGNN
  activation: relu
  taps: 3 # powers 0 to taps - 1 of the shift
  shift: adjacency # adjacency or laplacian
  scaled: true # by the largest eigenvalue
  lipschitz: 0.0 # weight of the penalty on |λh′(λ)|
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
layers: 2
hidden: 32
dropout: 0.0
self_loops: false
normalization: none
skip: none
feature_norm: none
drop_edge: 0.0
