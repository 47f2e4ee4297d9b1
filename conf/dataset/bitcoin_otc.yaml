# @package _global_
# 35,592 ratings of trust among traders, with times. Is the next one negative?
defaults:
  - override /task: edge_in_time

dataset:
  _target_: gnnrun.datasets.public.histories.BitcoinOTC
