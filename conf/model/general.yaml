# @package _global_
# Message, aggregation and update, each chosen separately.
model:
  _target_: gnnrun.models.encoders.messages.general.General
  activation: relu
  message: linear # linear or mlp
  update: concat # none, add or concat
layers: 2
hidden: 64
dropout: 0.5
self_loops: false
aggregation: mean
skip: none
feature_norm: none
drop_edge: 0.0
