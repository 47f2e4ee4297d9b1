# @package _global_
# The best unseen items for each user, from ratings or from clicks alone.
defaults:
  - override /model: lightgcn

task:
  _target_: gnnrun.tasks.user_items.recommend.RecommendTask
  metric: auto # recall_at_20 or ndcg_at_20
  liked_from: null # the lowest rating that counts as a choice; null: any, or 1 where all are -1, 0 or 1
  negatives: 1 # items that are drawn for each choice in training
  reference: ease # or none, to spare its time
trainer:
  patience: 30
hidden: 64
dropout: 0.0
lr: 0.02
weight_decay: 0.0
