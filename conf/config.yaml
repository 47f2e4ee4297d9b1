defaults:
  - _self_
  - trainer: full
  - model: gcn
  - graph: given
  - split: auto
  - task: node
  - dataset: digits
  - experiment: null

# Set by the model's file. An option that stays null is one that the model does not take.
layers: null
hidden: null
dropout: null
self_loops: null
normalization: null
aggregation: null
skip: null
feature_norm: null
drop_edge: null
pooling: null

epochs: 200
lr: 0.01
weight_decay: 5e-4
seed: 0
device: auto
data_dir: null # GNNRUN_DATA, else the user's cache folder
output_dir: outputs

# An experiment file may name lists of overrides here. All of them run, unless `variant` picks some.
variants: {}
variant: null
