# @package _global_
# For point clouds: an MLP of each neighbour and its offset, then the maximum.
model:
  _target_: gnnrun.models.encoders.messages.pointnet.PointNet
  activation: relu
layers: 2
hidden: 32
dropout: 0.0
self_loops: true
aggregation: max
skip: none
feature_norm: none
drop_edge: 0.0
