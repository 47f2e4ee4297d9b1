# @package _global_
# Attention that knows the types of edges and nodes.
model:
  _target_: gnnrun.models.encoders.typed.typed_gat.TypedGAT
  activation: elu
  heads: 8 # in each hidden layer, concatenated
  output_heads: 1 # in the output layer, averaged
  attention_dropout: 0.0
layers: 2
hidden: 64
dropout: 0.5
self_loops: true
lr: 0.005
epochs: 100
skip: none
feature_norm: none
drop_edge: 0.0
