# Stratified shares, drawn from the seed.
_target_: gnnrun.data.splits.random.Random
train: null # 0.6, or 0.85 for links
val: null # 0.2, or 0.05 for links
inductive: false
repeats: together # or apart: treat repeats of one item as different items
