# @package _global_
# Every sensor, several steps ahead.
task:
  _target_: gnnrun.tasks.sensors.forecast.ForecastTask
  metric: auto # mae or rmse, or that of one step, as in mae/step_3
  loss: auto # mse, l1 or huber; auto: the error that is the metric
  horizon: 12
  channel: 0 # its name, or its position from 0
  scale: sensor # of each sensor's errors in training; or shared
  fill: last # for a blank reading: the last one, or the mean
  test_stride: 1 # between the windows of the test part and of new data; null: dataset.stride
  interval: 0.9 # the share of validation readings that the interval around each forecast covers; null: none
  batch_size: 32
  sensor_width: 16 # of the row learned for each sensor
  jitter: 0.0 # random gain and offset of sensor channels in training
  reference: auto # boosting, to see whether the graph helps, or none; auto: boosting on your own data
epochs: 30
hidden: 64
dropout: 0.0
lr: 0.003
weight_decay: 0.0
