# @package _global_
# Houses on a generated graph: the true explanation of each label is known.
dataset:
  _target_: gnnrun.datasets.synthetic.ba_shapes.BAShapes
  base: 300
  houses: 80
  graph_seed: 0
