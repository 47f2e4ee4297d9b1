# @package _global_
# 100,000 film ratings by 943 users, with the split u1.
defaults:
  - override /task: rating

dataset:
  _target_: gnnrun.datasets.public.movielens.MovieLens
  path: null # new users' ratings, for gnnrun predict
