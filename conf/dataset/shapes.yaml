# @package _global_
# Point clouds drawn from 40 geometric shapes.
defaults:
  - override /task: graph
  - override /model: pointnet
  - override /graph: knn

dataset:
  _target_: gnnrun.datasets.public.graphs.Shapes
  points: 128
  clouds: 10 # for each shape
