# @package _global_
# A 100×100 grid in which to find the mines; ROC AUC, ten splits.
dataset:
  _target_: gnnrun.datasets.public.networks.Heterophilous
  name: Minesweeper
  scaling: none # none, rows or standard
