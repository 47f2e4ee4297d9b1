# @package _global_
# An MLP on the whole signal; reads no edges.
model:
  _target_: gnnrun.models.encoders.baselines.dense.Dense
layers: 2
hidden: 64
dropout: 0.0
