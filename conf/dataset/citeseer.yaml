# @package _global_
# 3,327 papers and their citations, in 6 topics.
dataset:
  _target_: gnnrun.datasets.public.planetoid.Planetoid
  name: CiteSeer
  scaling: rows # none, rows or standard
