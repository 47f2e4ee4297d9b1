# @package _global_
# 251 university web pages whose links mostly join different classes; ten splits.
dataset:
  _target_: gnnrun.datasets.public.networks.WebKB
  name: Wisconsin
  scaling: none # none, rows or standard
  directed: false
