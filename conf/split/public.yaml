# The split that comes with the data; split.fold picks one of several, or all.
_target_: gnnrun.data.splits.public.Public
fold: 0
val: null # share of training to validate on, if the split has no such part
inductive: false
repeats: together # or apart: treat repeats of one item as different items
history: rolling # with times: held-out examples see all before their own time; frozen: only what precedes their part
