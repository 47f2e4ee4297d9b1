# @package _global_
# Without labels: node2vec's random walks.
task:
  _target_: gnnrun.tasks.unlabelled.walks.WalkTask
  metric: auto # the loss picks the best epoch; or a metric of the linear probe, such as accuracy
  length: 40
  context: 10
  p: 1.0
  q: 1.0
  negatives: 10
  batch_size: 128 # graphs, for a collection
  hold_out: none # links: see only the training links of task=link
  positive: null # of two classes; null: 1, true or yes, else the rarer
hidden: 64
epochs: 100
weight_decay: 0.0
