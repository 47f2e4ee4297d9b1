# @package _global_
# 642 molecules and their free energy of hydration; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: freesolv
  atom_features: full # or basic: eleven elements and no stereochemistry
