# Stratified k-fold with an inner validation part; one run a fold.
_target_: gnnrun.data.splits.kfold.KFold
folds: 10
fold: all
val: 0.1
inductive: false
repeats: together # or apart: treat repeats of one item as different items
