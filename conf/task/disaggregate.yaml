# @package _global_
# Each appliance's power, from a window of the main meter.
task:
  _target_: gnnrun.tasks.sensors.disaggregate.DisaggregateTask
  metric: auto # mae or rmse, or for one appliance mae/NAME, rmse/NAME or f1/NAME
  loss: auto # mse, l1 or huber; auto: the error that is the metric
  on_above: null # in the data's units; null: from each appliance's training data
  meter: null # the main meter's column, or all; null finds it
  test_stride: 1 # between the windows of the test part and of new data; null: dataset.stride
  batch_size: 256
  levels: 2 # of topk, sag and edge pooling
  ratio: 0.5 # of nodes that topk and sag keep
  clusters: 8 # of diff pooling
  head_dropout: 0.0
  drop_nodes: 0.0 # left out of each training graph
  reference: none # forest or knn: also score a model that knows no graph
  sensor_width: 16 # of the row learned for each sensor
  jitter: 0.0 # random gain and offset of sensor channels in training
pooling: sum
epochs: 10
hidden: 64
dropout: 0.0
lr: 0.003
weight_decay: 0.0
