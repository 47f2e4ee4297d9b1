# @package _global_
# Simplified graph convolution: propagation, then one linear map.
model:
  _target_: gnnrun.models.encoders.convolution.sgc.SGC
layers: 2
dropout: 0.0
self_loops: true
normalization: symmetric
epochs: 100
lr: 0.2
weight_decay: 5e-5
skip: none
feature_norm: none
drop_edge: 0.0
