# @package _global_
# Your own arrays, under PyG's names or those of the heterophily benchmarks.
dataset:
  _target_: gnnrun.datasets.own.arrays.UserArrays
  path: null # an .npz file, or a folder of .npy files
  directed: false
  scaling: standard # none, rows or standard
  label_copies: drop # or keep: features that copy the label
  class_order: training # or sorted
  split_keys: any # or pyg: only train_mask, val_mask and test_mask are a split
model_for_task: {node: tuned_sage, graph: tuned_sage}
