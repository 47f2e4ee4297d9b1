# @package _global_
# Your own table of molecules; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn

dataset:
  _target_: gnnrun.data.molecules.Smiles
  path: null
  smiles: smiles
  id: null
  label: null
  label_type: auto # class or number
  split: null
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
