# @package _global_
# One convolution with weights for each level of rating, on the graph of users and items.
model:
  _target_: gnnrun.models.encoders.typed.gcmc.GCMC
  channels_per_type: 100
  input_dropout: 0.3 # of whole nodes; dropout is on the hidden layer
dropout: 0.7
normalization: mean
model_task: completion
