# @package _global_
# R-GCN on AIFB.
defaults:
  - override /dataset: aifb
  - override /model: rgcn

model:
  bases: 30

hydra:
  sweeper:
    params:
      seed: range(5)
