# @package _global_
# RelBench's three questions about drivers, with its frozen history and with a rolling one.
defaults:
  - override /dataset: formula1

task:
  reference: boosting

hydra:
  sweeper:
    params:
      dataset.label: dnf,top3,position
      split.history: frozen,rolling
      seed: range(3)
