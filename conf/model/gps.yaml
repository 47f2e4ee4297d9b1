# @package _global_
# A graph transformer: message passing, beside attention between all nodes of a graph.
model:
  _target_: gnnrun.models.encoders.named.gps.GPS
  activation: relu
  local: gine # the message passing: gine, gated_gcn or none
  heads: 4
  attention_dropout: 0.0
  most_nodes: 10000 # a larger graph is refused, since time grows with the square
layers: 3
hidden: 64
dropout: 0.5
feature_norm: batch
drop_edge: 0.0
