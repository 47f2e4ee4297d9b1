# @package _global_
# Graph convolution (Kipf and Welling).
model:
  _target_: gnnrun.models.encoders.convolution.gcn.GCN
  activation: relu
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 2
hidden: 16
dropout: 0.5
self_loops: true
normalization: symmetric
skip: none
feature_norm: none
drop_edge: 0.0
