# @package _global_
# Graph convolution for space, a convolution along each node's time, then an LSTM.
model:
  _target_: gnnrun.models.encoders.convolution.graph_conv_lstm.GraphConvLSTM
  kernel: 5 # steps that the convolution in time spans
  shape_dropout: 0.0 # chance that a node must do with its statistics alone in training
layers: 2
hidden: 32
dropout: 0.0
self_loops: false
normalization: mean
feature_norm: batch
drop_edge: 0.0
