# Stratified shares, drawn from the seed.
_target_: gnnrun.data.splits.Random
train: 0.6
val: 0.2
inductive: false
