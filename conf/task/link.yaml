# @package _global_
# Which links exist; with edge types, which triples.
task:
  _target_: gnnrun.tasks.links.link.LinkTask
  metric: auto # roc_auc, average_precision, mrr, hits_at_10 or hits_at_50; with types mrr or hits_at_1, 3 or 10
  decoder: auto # dot, distance, roles or mlp; distmult or complex for typed edges
  negatives: 1 # for each link in training
  candidates: matching # pairs like the links in their kinds of node and direction; or any
hidden: 64
dropout: 0.0
weight_decay: 0.0
