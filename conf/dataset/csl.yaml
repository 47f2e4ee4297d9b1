# @package _global_
# 150 rings with skip links, in 10 classes that plain message passing cannot tell apart; five folds.
defaults:
  - override /task: graph
  - override /model: gin

dataset:
  _target_: gnnrun.datasets.synthetic.csl.CSL
