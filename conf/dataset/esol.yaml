# @package _global_
# 1,128 molecules and their solubility in water; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn

dataset:
  _target_: gnnrun.datasets.public.esol.ESOL
  path: null # other molecules, for gnnrun predict
  atom_features: full # or basic: eleven elements and no stereochemistry
