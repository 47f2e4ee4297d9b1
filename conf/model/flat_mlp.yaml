# @package _global_
# An MLP on the flattened adjacency matrix: depends on how nodes are numbered.
model:
  _target_: gnnrun.models.encoders.baselines.flat_mlp.FlatMLP
layers: 2
hidden: 64
dropout: 0.0
