# For molecules: test on cores of rings that training never met, as OGB does.
_target_: gnnrun.data.splits.scaffold.ByScaffold
train: 0.8
val: 0.1
repeats: together # or apart: treat repeats of one item as different items
