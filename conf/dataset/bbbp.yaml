# @package _global_
# 2,039 molecules that cross the blood-brain barrier or do not; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: bbbp
  atom_features: full # or basic: eleven elements and no stereochemistry
