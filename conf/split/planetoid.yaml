# Drawn from the seed, with the sizes of Cora's own split: 20 labels a class, 500 and 1,000.
_target_: gnnrun.data.splits.planetoid.PlanetoidSizes
train: 20 # of each class
val: 500
test: 1000
inductive: false
repeats: together # or apart: treat repeats of one item as different items
