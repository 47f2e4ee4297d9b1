# @package _global_
# A D-MPNN on four of MoleculeNet's sets, split by scaffold, beside a forest on Morgan fingerprints.
defaults:
  - override /dataset: bace
  - override /model: dmpnn

hidden: 128
pooling: sum
lr: 0.002
epochs: 40
task:
  reference: morgan
trainer:
  schedule: cosine
  warmup: 2
variants:
  bace: [dataset=bace, pooling=max] # On its validation part, ROC AUC is 0.775 with max and 0.719 with sum.
  bbbp: [dataset=bbbp, layers=5] # It validated best of twelve settings, by little.
  lipo: [dataset=lipo]
  freesolv: [dataset=freesolv, epochs=100, task.batch_size=32] # It is small, so an epoch has few steps.

hydra:
  sweeper:
    params:
      seed: range(3)
