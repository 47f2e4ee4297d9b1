# The data's own split if it has one, else a stratified random one.
_target_: gnnrun.data.splits.auto.Auto
train: null # 0.6, or 0.85 for links
val: null # 0.2, or 0.05 for links
fold: 0 # which of its own splits, or all
inductive: false
repeats: together # or apart: treat repeats of one item as different items
