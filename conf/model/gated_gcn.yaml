# @package _global_
# Residual gated graph convolution: both ends and the edge decide how much of a message passes.
model:
  _target_: gnnrun.models.encoders.named.gated_gcn.GatedGCN
  activation: relu
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 3
hidden: 64
dropout: 0.5
skip: residual
feature_norm: layer
drop_edge: 0.0
