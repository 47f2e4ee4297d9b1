# @package _global_
# Without labels: match two views of each node or graph, or nodes with their graph (DGI).
task:
  _target_: gnnrun.tasks.unlabelled.contrast.ContrastTask
  metric: auto # the loss picks the best epoch; or a metric of the linear probe, such as accuracy
  form: views # views or summary
  edge_rate: 0.3 # dropped from each view
  feature_rate: 0.3 # masked in each view
  temperature: 0.5
  negatives: 511
  same_view: null # whether an item's own view gives negatives too; null: for nodes, not for graphs
  batch_size: 128 # graphs, for a collection
  hold_out: none # links: see only the training links of task=link
  positive: null # of two classes; null: 1, true or yes, else the rarer
hidden: 128
dropout: 0.0
lr: 0.001
weight_decay: 0.0
