# @package _global_
# Position, building and floor, from a WiFi scan.
task:
  _target_: gnnrun.tasks.sensors.locate.LocateTask
  metric: auto # position_error, median_error, floor_accuracy or building_accuracy
  loss: auto # of the distance: mse, l1 or huber; auto: l1
  drop_nodes: 0.2
  batch_size: 128
  levels: 2 # of topk, sag and edge pooling
  ratio: 0.5 # of nodes that topk and sag keep
  clusters: 8 # of diff pooling
  head_dropout: 0.0
  reference: none # forest or knn: also score a model that knows no graph
  sensor_width: 16 # of the row learned for each sensor
  jitter: 0.0 # random gain and offset of sensor channels in training
pooling: attention
epochs: 20
hidden: 64
dropout: 0.0
lr: 0.003
weight_decay: 0.0
