# @package _global_
# Graph attention; hidden is the width of all heads together.
model:
  _target_: gnnrun.models.encoders.messages.gat.GAT
  activation: elu
  heads: 8 # in each hidden layer, concatenated
  output_heads: 1 # in the output layer, averaged
  attention_dropout: 0.6
layers: 2
hidden: 64
dropout: 0.6
self_loops: true
epochs: 1000
lr: 0.005
skip: none
feature_norm: none
drop_edge: 0.0
trainer:
  patience: 100
