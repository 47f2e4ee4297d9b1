# @package _global_
# Group nodes or graphs, by k-means on learned embeddings or by modularity.
task:
  _target_: gnnrun.tasks.unlabelled.cluster.ClusterTask
  metric: auto # the loss picks the best epoch; or nmi, ari, modularity, conductance or silhouette
  method: kmeans # kmeans or modularity
  clusters: null # as many as there are classes
  form: views # how k-means gets its embeddings: views or summary
  edge_rate: 0.3 # dropped from each view
  feature_rate: 0.3 # masked in each view
  temperature: 0.5
  negatives: 511
  same_view: null # whether an item's own view gives negatives too; null: for nodes, not for graphs
  batch_size: 128 # graphs, for a collection
  hold_out: none # links: see only the training links of task=link
hidden: 128
dropout: 0.0
lr: 0.001
weight_decay: 0.0
