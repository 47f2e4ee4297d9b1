# @package _global_
# Which links exist; with edge types, which triples.
task:
  _target_: gnnrun.tasks.links.link.LinkTask
  metric: auto # roc_auc, average_precision, mrr, or hits_at_10, 50 or 100; with types mrr or hits_at_1, 3 or 10
  decoder: auto # dot, distance, roles, mlp or ncn; complex, rotate or distmult for typed edges
  loss: auto # binary; typed edges also take softmax, which is their default
  penalty: 0.005 # of the softmax loss, on the cubed moduli of the embeddings
  negatives: 1 # for each link in training
  candidates: matching # pairs like the links in their kinds of node and direction; or any
hidden: 64
dropout: 0.0
weight_decay: 0.0
