# @package _global_
# 19,717 papers and their citations, in 3 topics.
dataset:
  _target_: gnnrun.datasets.public.planetoid.Planetoid
  name: PubMed
  scaling: rows # none, rows or standard
