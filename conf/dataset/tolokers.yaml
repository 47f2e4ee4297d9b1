# @package _global_
# 11,758 crowd workers, some of them banned; ROC AUC, ten splits.
dataset:
  _target_: gnnrun.datasets.public.networks.Heterophilous
  name: Tolokers
  scaling: none # none, rows or standard
