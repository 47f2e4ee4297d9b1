# @package _global_
# An hour of speeds ahead on Los-loop, with given, learned and spatio-temporal graphs.
defaults:
  - override /dataset: los_loop

skip: residual
epochs: 15
task:
  scale: shared
  batch_size: 16
trainer:
  schedule: cosine
variants:
  given: [graph=given]
  learned: [graph=learned]
  spatiotemporal: [graph=spatiotemporal, graph.instants=3, model=rgcn]
  no_messages: [graph=spatiotemporal, graph.instants=3, model=mlp]
  none: [graph=none]

hydra:
  sweeper:
    params:
      seed: range(3)
