# @package _global_
# Houses on a generated graph: the true explanation of each label is known.
dataset:
  _target_: gnnrun.data.generated.BAShapes
  base: 300
  houses: 80
  graph_seed: 0
