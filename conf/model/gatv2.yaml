# @package _global_
# Graph attention whose ranking of neighbours can differ from node to node.
model:
  _target_: gnnrun.models.encoders.messages.gatv2.GATv2
  activation: elu
  heads: 8 # in each hidden layer, concatenated
  output_heads: 1 # in the output layer, averaged
  attention_dropout: 0.6
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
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
