# @package _global_
# One bank of polynomial graph filters: linear in the signal.
model:
  _target_: gnnrun.models.encoders.convolution.filter.Filter
  taps: 3 # powers 0 to taps - 1 of the shift
  shift: adjacency # adjacency or laplacian
  scaled: true # by the largest eigenvalue
  lipschitz: 0.0 # weight of the penalty on |λh′(λ)|
hidden: 32
dropout: 0.0
self_loops: false
normalization: none
drop_edge: 0.0
