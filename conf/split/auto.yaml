# The data's own split if it has one, else one by time if it has times, else a stratified random one.
_target_: gnnrun.data.splits.auto.Auto
train: null # 0.6, or 0.85 for links, or 0.7 with times
val: null # 0.2, or 0.05 for links, or 0.15 with times
fold: 0 # which of its own splits, or all
inductive: false
repeats: together # or apart: treat repeats of one item as different items
history: rolling # with times: held-out examples see all before their own time; frozen: only what precedes their part
