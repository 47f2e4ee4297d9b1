# @package _global_
# 2,708 papers and their citations, in 7 topics.
dataset:
  _target_: gnnrun.datasets.public.planetoid.Planetoid
  name: Cora
  scaling: rows # none, rows or standard
