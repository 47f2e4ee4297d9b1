# @package _global_
# A GCN on Cora from 2 to 32 layers, plain and with each remedy.
defaults:
  - override /dataset: cora
  - override /model: gcn

hidden: 32
variants:
  plain: []
  residual: [skip=residual]
  initial: [skip=initial]
  concat: [skip=concat]
  pair_norm: [feature_norm=pair]
  drop_edge: [drop_edge=0.5]
  appnp: [model=appnp]
  initial_drop_edge: [skip=initial, drop_edge=0.3]
  concat_drop_edge: [skip=concat, drop_edge=0.3, dropout=0.7, epochs=400]

hydra:
  sweeper:
    params:
      layers: 2,4,8,16,32
      seed: range(3)
