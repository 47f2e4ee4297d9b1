# @package _global_
# A generated graph with the size, degree and homophily that you choose.
dataset:
  _target_: gnnrun.datasets.synthetic.sbm.BlockModel
  size: 2000
  classes: 4
  degree: 10
  homophily: 0.8 # share of edges within a class
  dimensions: 16 # of the features
  signal: 1.0 # length of the class centres, against noise of 1
  graph_seed: 0
