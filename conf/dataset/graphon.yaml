# @package _global_
# A graph of any size sampled from a graphon, with a signal to denoise.
defaults:
  - override /model: filter_gnn

dataset:
  _target_: gnnrun.datasets.synthetic.graphon.Graphon
  kind: band # band, blocks or product
  size: 500
  density: 0.3
  noise: 1.0
  graph_seed: 0
