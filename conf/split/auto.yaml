# The data's own split if it has one, else a stratified random 60/20/20.
_target_: gnnrun.data.splits.Auto
train: 0.6
val: 0.2
inductive: false
