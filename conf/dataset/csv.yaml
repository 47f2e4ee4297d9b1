# @package _global_
# Your own tables of nodes and edges: CSV, TSV, gzip, Parquet or xlsx.
dataset:
  _target_: gnnrun.data.user_tables.UserTables
  nodes: null
  edges: null
  id: null # a column called id, else the first
  label: null
  label_type: auto # class or number
  split: null # a column of train, val and test
  features: null # all other columns
  ignore: []
  categorical: [] # numeric columns that are codes
  featureless: auto # structural or identity
  coordinates: [] # columns that place a node in space
  node_type: null
  source: null
  target: null
  weight: null
  directed: false
  edge_type: null
  edge_features: []
  edge_label: null
  graph_id: null # for task=graph
  graphs: null # a table with one row a graph
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: [NA, N/A, NaN, "NULL", "#N/A", <NA>, "?"]
