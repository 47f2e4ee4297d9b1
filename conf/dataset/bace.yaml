# @package _global_
# 1,513 molecules that inhibit the enzyme BACE-1 or do not; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: bace
  atom_features: full # or basic: eleven elements and no stereochemistry
