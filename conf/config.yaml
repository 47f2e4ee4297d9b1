# The defaults of every run. Of the files below a later one wins, and the command line wins over them all.
defaults:
  - _self_
  - trainer: full
  - model: gcn
  - graph: given
  - transform: none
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
model_task: null # for a model that has a task of its own
model_for_task: {} # a data set's file may name the model that a task gets where none is chosen

init_from: null # a run whose encoder to start from
freeze: false # keep that encoder as it is
refit: false # after scoring, train again on all labels, and save that model
probes: [] # equivariance, stability, transfer or explanation, after training

epochs: 200
lr: 0.01
weight_decay: 5e-4
seed: 0
split_seed: null # draws the split; by default the same as seed
jobs: auto # how many runs of a sweep go on at a time; auto takes the cores that are worth it
device: auto
data_dir: null # GNNRUN_DATA, else the user's cache folder
output_dir: outputs

mlflow:
  experiment: null # MLFLOW_EXPERIMENT_NAME, else gnnrun
  run_name: null
  tags: {}
  tracking_uri: null # MLFLOW_TRACKING_URI, else a store in output_dir

# An experiment file may name lists of overrides here. All of them run, unless `variant` picks some.
variants: {}
variant: null
