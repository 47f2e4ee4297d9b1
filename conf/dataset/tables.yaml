# @package _global_
# Several of your own tables, whose rows name each other.
dataset:
  _target_: gnnrun.datasets.own.schema.dataset.LinkedTables
  schema: null # a YAML file that lists the tables, their links and times, and what is to be predicted
  examples: null # a table of examples, in place of the schema's
  label_copies: drop # or keep: features that copy the label
  encoding: null # such as cp1251, for text that is not Unicode or Windows-1252
  decimal: null # point or comma
  day_first: null # true or false, for dates such as 01/02/2024
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
model_for_task: {node: tuned_sage}
