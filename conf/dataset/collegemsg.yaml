# @package _global_
# 59,835 messages among students, with times. Who is written to next?
defaults:
  - override /task: link_in_time

dataset:
  _target_: gnnrun.datasets.public.histories.CollegeMsg
