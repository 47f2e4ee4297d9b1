# @package _global_
# Attention that knows the types of edges and nodes.
model:
  _target_: gnnrun.models.encoders.typed.typed_gat.TypedGAT
  activation: elu
  heads: 8 # in each hidden layer, concatenated
  output_heads: 1 # in the output layer, averaged
  attention_dropout: 0.0
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 2
hidden: 64
dropout: 0.5
self_loops: true
lr: 0.005
epochs: 100
skip: none
feature_norm: none
drop_edge: 0.0
