# @package _global_
# GIN whose messages also read the edges' features.
model:
  _target_: gnnrun.models.encoders.named.gine.GINE
  activation: relu
  learn_epsilon: false # learn the weight of a node against its neighbours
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
