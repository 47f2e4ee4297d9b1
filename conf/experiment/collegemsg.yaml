# @package _global_
# Who is written to next? Each message is told from one to another student who had joined by then.
defaults:
  - override /dataset: collegemsg

task:
  reference: boosting

hydra:
  sweeper:
    params:
      seed: range(3)
