# @package _global_
# Relational GCN: a weight matrix for each edge type, optionally mixed from a few bases.
model:
  _target_: gnnrun.models.encoders.typed.rgcn.RGCN
  activation: relu
  bases: null # matrices that the edge types share, or null for one each
layers: 2
hidden: 16
dropout: 0.0
epochs: 50
weight_decay: 0.0
skip: none
feature_norm: none
drop_edge: 0.0
