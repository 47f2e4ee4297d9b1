# For recordings: test on people that training never met.
_target_: gnnrun.data.splits.subject.BySubject
test: null # such as [7,8]; the last quarter by default
val: null
fold: null # all: test on each subject in turn, one run each; or one of those, from 0
