# @package _global_
# 7,823 molecules in 12 assays of toxicity, with some labels missing; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: tox21
  atom_features: full # or basic: eleven elements and no stereochemistry
