# @package _global_
# One matrix on the whole signal; reads no edges.
model:
  _target_: gnnrun.models.encoders.baselines.linear.LinearMap
dropout: 0.0
