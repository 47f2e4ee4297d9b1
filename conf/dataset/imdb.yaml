# @package _global_
# Films, directors and actors: which genre is each film?
defaults:
  - override /model: typed_gat

dataset:
  _target_: gnnrun.datasets.public.networks.IMDB
