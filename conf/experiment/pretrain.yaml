# @package _global_
# Two labels a class on Cora: from scratch, against an encoder pre-trained without labels.
defaults:
  - override /dataset: cora
  - override /model: gcn
  - override /split: per_class

hidden: 128
split:
  train: 2
  val: 10
variants:
  scratch: []
  probe: [task=contrast, epochs=100]
  frozen: ["init_from='variant:probe'", freeze=true]
  fine_tuned: ["init_from='variant:probe'", lr=0.001]

hydra:
  sweeper:
    params:
      seed: range(5)
