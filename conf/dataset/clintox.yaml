# @package _global_
# 1,480 drugs: were they approved, and were they toxic in trials; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn
  - override /split: scaffold

dataset:
  _target_: gnnrun.datasets.public.molecules.MoleculeNet
  name: clintox
  atom_features: full # or basic: eleven elements and no stereochemistry
