# @package _global_
# Is the next rating among Bitcoin traders negative? Each example sees only earlier ratings.
defaults:
  - override /dataset: bitcoin_otc

task:
  metric: roc_auc
  reference: boosting

hydra:
  sweeper:
    params:
      seed: range(3)
