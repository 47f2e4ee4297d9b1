# @package _global_
# The default for your own graph: a residual GraphSAGE that knows degrees, and stops early.
model:
  _target_: gnnrun.models.encoders.messages.tuned_sage.TunedSAGE
  activation: relu
  input_map: linear # auto: only with skip=residual or initial, and then with an activation
  input_dropout: null # of the node features; null: as dropout, but only of words and the like
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 4
hidden: 64
dropout: 0.5
self_loops: false
aggregation: mean
skip: residual
feature_norm: layer
drop_edge: 0.0
epochs: 300
weight_decay: auto # 12 / the number of training items, and at most 0.01
trainer:
  patience: 100
