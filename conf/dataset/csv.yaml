# @package _global_
# Your own tables of nodes and edges: CSV, TSV, gzip, Parquet or xlsx; or GraphML, GEXF, GML, Pajek or a matrix.
dataset:
  _target_: gnnrun.datasets.own.tables.UserTables
  nodes: null
  edges: null
  id: null # a column called id, else the first
  label: null
  label_type: auto # class or number
  split: null # a column of train, val and test; null finds one, none ignores it
  features: null # all other columns
  ignore: []
  categorical: [] # numeric columns that are codes
  featureless: auto # structural or identity
  coordinates: [] # columns that place a node in space
  node_type: null
  source: null
  target: null
  weight: null
  directed: null # what the file says, else false
  bipartite: null # whether sources and targets are different nodes where their ids are equal
  source_type: null # where ids repeat between types: a type, or a column of types
  target_type: null
  edge_type: null
  edge_features: []
  edge_label: null
  edge_split: null # as split, for the edge table
  repeated_edges: all # or first: which rows for one edge give it features and labels
  graph_id: null # for task=graph
  graphs: null # a table with one row a graph
  label_copies: drop # or keep: features that copy the label
  row_order: content # or file, for rows that no id tells apart
  layout: auto # of the edges: plain, matrix or adjacency_list
  header: null # true or false, if it is not recognised
  encoding: null
  decimal: null # point or comma
  day_first: null
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
  missing_labels: null # in place of missing, for the labels
  class_order: training # or sorted
