# @package _global_
# Principal neighbourhood aggregation: several aggregators at once, each scaled by the degree.
model:
  _target_: gnnrun.models.encoders.named.pna.PNA
  activation: relu
  aggregators: [mean, min, max, std] # also sum and var
  scalers: [identity, amplification, attenuation] # also linear and inverse_linear
  towers: 1 # groups of channels, each with its own messages
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
layers: 3
hidden: 64
dropout: 0.5
skip: residual
feature_norm: layer
drop_edge: 0.0
