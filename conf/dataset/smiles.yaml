# @package _global_
# Your own table of molecules; needs RDKit.
defaults:
  - override /task: graph
  - override /model: mpnn

dataset:
  _target_: gnnrun.datasets.own.smiles.Smiles
  path: null
  smiles: smiles
  id: null
  label: null
  label_type: auto # class or number
  split: null # a column of train, val and test; null finds one, none ignores it
  atom_features: full # or basic: eleven elements and no stereochemistry
  row_order: content # or file, for rows that no id tells apart
  invalid: refuse # or drop: rows whose SMILES cannot be read
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
  missing_labels: null # in place of missing, for the labels
  class_order: training # or sorted
