# @package _global_
# The default for data with times: two residual GraphSAGE layers.
model:
  _target_: gnnrun.models.encoders.messages.sage.SAGE
  activation: relu
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: none, or as dropout with dropout_at=before
  dropout_at: after # each activation, or before each layer
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 2
hidden: 64
dropout: 0.1
self_loops: false
aggregation: mean
skip: residual
feature_norm: layer
drop_edge: 0.0
