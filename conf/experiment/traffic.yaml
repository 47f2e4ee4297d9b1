# @package _global_
# An hour of speeds ahead on Los-loop, with given, learned and spatio-temporal graphs.
defaults:
  - override /dataset: los_loop

skip: residual
epochs: 15
trainer:
  schedule: cosine
variants:
  given: [graph=given]
  learned: [graph=learned]
  spatiotemporal: [graph=spatiotemporal, graph.instants=3, model=rgcn]
  none: [graph=none]
