# @package _global_
# Convolutions down through coarser graphs of the best nodes, and back up.
model:
  _target_: gnnrun.models.encoders.convolution.graph_unet.GraphUNet
  ratio: 0.5 # share of the nodes that each level keeps
  loop_weight: 2.0 # of the loop that each node gets, where an edge has 1
  input_dropout: 0.5 # on the features; dropout is between the layers
layers: 7
hidden: 32
dropout: 0.0
self_loops: true
normalization: symmetric
skip: residual
drop_edge: 0.2
weight_decay: 1e-3
feature_norm: none
