# @package _global_
# Graph convolution (Kipf and Welling).
model:
  _target_: gnnrun.models.encoders.convolution.gcn.GCN
  activation: relu
layers: 2
hidden: 16
dropout: 0.5
self_loops: true
normalization: symmetric
skip: none
feature_norm: none
drop_edge: 0.0
