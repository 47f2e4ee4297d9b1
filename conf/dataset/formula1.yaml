# @package _global_
# Nine tables of Formula 1 since 1950. How will a driver do?
defaults:
  - override /task: node_in_time

dataset:
  _target_: gnnrun.datasets.public.formula1.Formula1
  label: dnf # did not finish; top3 in qualifying; or position
