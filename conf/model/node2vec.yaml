# @package _global_
# The shallow baseline: a table of embeddings, trained on random walks.
model:
  _target_: gnnrun.models.encoders.baselines.node2vec.Node2Vec
model_task: walks
