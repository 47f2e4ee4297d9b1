# @package _global_
# Indoor position on UJIIndoorLoc, tested on its validation file.
defaults:
  - override /dataset: uji

skip: residual
feature_norm: layer
split:
  val: 0.1
task:
  sensor_width: 32
  reference: knn
trainer:
  schedule: cosine

hydra:
  sweeper:
    params:
      graph: proximity,none
      seed: range(3)
