# @package _global_
# 4,200 molecules and their lipophilicity; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: lipo
  atom_features: full # or basic: eleven elements and no stereochemistry
