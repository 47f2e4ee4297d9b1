# For recordings and graphs with times: train on the past, test on the future.
_target_: gnnrun.data.splits.time.ByTime
test: 0.2
val: 0.125 # of what comes before the test part
test_from: null # a date, in place of the share
val_from: null # likewise
history: rolling # with times: held-out examples see all before their own time; frozen: only what precedes their part
