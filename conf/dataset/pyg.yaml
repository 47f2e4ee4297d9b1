# @package _global_
# Any data set of PyG, by dataset.name; add task=graph for many graphs.
dataset:
  _target_: gnnrun.datasets.libraries.pyg.AnyPyG
  name: null # a class in torch_geometric.datasets, such as Actor
  args: {} # its own arguments, as in +dataset.args.name=Cora
  scaling: none # none, rows or standard
  integers: codes # or numbers: what features are that are stored as whole numbers
