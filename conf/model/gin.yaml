# @package _global_
# Graph isomorphism network: an MLP of the own row plus the sum of the neighbours.
model:
  _target_: gnnrun.models.encoders.messages.gin.GIN
  activation: relu
  learn_epsilon: false # learn the weight of a node against its neighbours
layers: 2
hidden: 64
dropout: 0.5
self_loops: false
aggregation: sum
skip: none
feature_norm: none
drop_edge: 0.0
