# @package _global_
# Any of PyG's convolutions (see `gnnrun list conv`), or a MessagePassing class of your own.
model:
  _target_: gnnrun.models.encoders.pyg.stack.PyGStack
  conv: GraphConv # a name of PyG's, or MODULE.CLASS
  args: {} # for the layer's constructor, as in +model.args.heads=4
  activation: relu
  input_map: auto # linear: always start with a linear map, without an activation
  input_dropout: null # of the node features; null: as dropout
  dropout_at: before # each layer, or after its activation
  feed_forward: false # a residual MLP after each hidden layer
  feed_forward_norm: auto # none, batch or layer; auto: as feature_norm
  linear_head: false # end in a linear map, and not in a layer
layers: 2
hidden: 64
dropout: 0.5
skip: none
feature_norm: none
drop_edge: 0.0
