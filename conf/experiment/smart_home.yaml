# @package _global_
# Activities in a CASAS home, from graphs of events and of sensors.
defaults:
  - override /dataset: casas

skip: residual
feature_norm: layer
pooling: max
epochs: 15
split:
  test_from: "2011-07-06"
task:
  jitter: 0.1
  reference: forest
trainer:
  schedule: cosine
variants:
  event_chain: [graph=event_chain, model=mpnn]
  behaviour: [graph=behaviour, model=gatv2, model.attention_dropout=0]
  none: [graph=none, model=gatv2, model.attention_dropout=0]
