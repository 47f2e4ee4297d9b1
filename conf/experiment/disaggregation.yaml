# @package _global_
# Four appliances of REFIT house 2, tested on August and September.
defaults:
  - override /dataset: refit
  - override /model: gcn

skip: residual
split:
  test_from: "2014-08-01"
task:
  reference: forest
trainer:
  schedule: cosine

hydra:
  sweeper:
    params:
      graph: markov,none
