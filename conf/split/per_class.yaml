# A few labels a class for training and validation, drawn from the seed; the rest test.
_target_: gnnrun.data.splits.per_class.PerClass
train: 20
val: 30
inductive: false
repeats: together # or apart: treat repeats of one item as different items
