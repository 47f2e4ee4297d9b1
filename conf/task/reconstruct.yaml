# @package _global_
# Without labels: hide edges, features or both, and predict them.
task:
  _target_: gnnrun.tasks.unlabelled.reconstruct.ReconstructTask
  metric: auto # the loss picks the best epoch; or a metric of the linear probe, such as accuracy
  hide: both # edges, features or both
  edge_rate: 0.7
  node_rate: 0.5
  batch_size: 128 # graphs, for a collection
  hold_out: none # links: see only the training links of task=link
  positive: null # of two classes; null: 1, true or yes, else the rarer
hidden: 128
dropout: 0.5
lr: 0.01
weight_decay: 5e-5
