# @package _global_
# GraphSAGE: own row and an aggregate of the neighbours.
model:
  _target_: gnnrun.models.encoders.messages.sage.SAGE
  activation: relu
layers: 2
hidden: 64
dropout: 0.5
self_loops: false
aggregation: mean
skip: none
feature_norm: none
drop_edge: 0.0
