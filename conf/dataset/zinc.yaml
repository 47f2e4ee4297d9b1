# @package _global_
# 11,888 molecules and their penalised logP, from a table that you place; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn

dataset:
  _target_: gnnrun.datasets.public.molecules.ZINC
  atom_features: full # or basic: eleven elements and no stereochemistry
