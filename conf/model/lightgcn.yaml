# @package _global_
# The mean of learned embeddings over several rounds of propagation, for recommendation.
model:
  _target_: gnnrun.models.encoders.convolution.lightgcn.LightGCN
  penalty: 0.001 # on the squares of the embeddings, in place of weight_decay
layers: 3
dropout: 0.0
normalization: symmetric
drop_edge: 0.0
model_task: recommend
