# @package _global_
# Which links exist; with edge types, which triples.
task:
  _target_: gnnrun.tasks.link.LinkTask
  decoder: auto # dot, distance or mlp; distmult for typed edges
  negatives: 1 # for each link in training
hidden: 64
dropout: 0.0
weight_decay: 0.0
