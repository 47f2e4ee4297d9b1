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
  event_chain: [graph=event_chain, model=mpnn, lr=0.001]
  no_super_nodes: [graph=event_chain, graph.super_nodes=false, model=mpnn, lr=0.001]
  no_messages: [graph=event_chain, model=mlp, lr=0.001]
  behaviour: [graph=behaviour, model=gatv2, model.attention_dropout=0]
  learned: [graph=behaviour, graph.similarity=learned, model=gatv2, model.attention_dropout=0]
  none: [graph=none, model=gatv2, model.attention_dropout=0]

hydra:
  sweeper:
    params:
      seed: range(3)
