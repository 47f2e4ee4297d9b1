# @package _global_
# A learned message from both ends and the edge's features, then a learned update.
model:
  _target_: gnnrun.models.encoders.messages.mpnn.MPNN
  activation: relu
layers: 2
hidden: 64
dropout: 0.5
self_loops: false
aggregation: mean
skip: none
feature_norm: none
drop_edge: 0.0
