# @package _global_
# 183 university web pages whose links mostly join different classes; ten splits.
dataset:
  _target_: gnnrun.datasets.public.networks.WebKB
  name: Texas
  scaling: none # none, rows or standard
  directed: false
