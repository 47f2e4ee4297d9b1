# @package _global_
# Relational GCN: a weight matrix for each edge type, optionally mixed from a few bases.
model:
  _target_: gnnrun.models.encoders.typed.rgcn.RGCN
  activation: relu
  bases: null # matrices that the edge types share, or null for one each
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 2
hidden: 16
dropout: 0.0
epochs: 50
weight_decay: 0.0
skip: none
feature_norm: none
drop_edge: 0.0
