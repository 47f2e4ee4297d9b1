# From a file: a table of ids and parts, or lists or masks in .npz or .json.
_target_: gnnrun.datasets.split_files.split.FromFile
path: null
id: null # the table's column of ids
column: null # its column of train, val and test, or of fold numbers
fold: 0 # which of several, or all
val: null # share of training to validate on, if the file has no such part
inductive: false
repeats: together # or apart: treat repeats of one item as different items
