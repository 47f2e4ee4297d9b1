# @package _global_
# Reads no edges: the baseline for any graph model.
model:
  _target_: gnnrun.models.encoders.baselines.mlp.MLP
  activation: relu
layers: 2
hidden: 64
dropout: 0.5
skip: none
feature_norm: none
