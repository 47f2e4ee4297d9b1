# @package _global_
# Your own tables of nodes and edges: CSV, TSV, gzip, Parquet or xlsx; or GraphML, GEXF, GML, Pajek or a matrix.
dataset:
  _target_: gnnrun.datasets.own.tables.UserTables
  nodes: null # a file with a row for each node; without it, the nodes are those that the edges name
  edges: null # a file with a row for each edge, or a graph tool's file
  id: null # a column called id, else the first
  label: null # one column, or several as [a,b]; null finds one called label, class or y
  label_type: auto # class or number
  split: null # a column of train, val and test; null finds one, none ignores it
  features: null # columns to use; null takes all the others
  ignore: [] # columns to leave out
  categorical: [] # numeric columns that are codes
  text: [] # columns of free text, where that is not recognised
  tags: [] # columns of tags, likewise
  preprocessing: auto # or plain: no quantiles, flags for blanks or cycles, and no tags or text but those named
  featureless: auto # what nodes without features get: structural or identity
  node_features: null # more features: a JSON mapping from node ids, an .npy, or a sparse .npz
  node_features_as: auto # what that holds: ids, vectors, sparse or columns
  node_features_by: auto # whose an array's rows are: file goes by the node table's rows, id by ids that count them
  coordinates: [] # columns that place a node in space
  node_type: null # a column of types, each with features of its own
  source: null # the column of each edge's first node; null finds it
  target: null # the column of each edge's second node; null finds it
  weight: null # a column called weight, if there is one
  directed: null # what the file says, else false
  bipartite: null # whether sources and targets are different nodes where their ids are equal
  source_type: null # where ids repeat between types: a type, or a column of types
  target_type: null # as source_type
  edge_type: null # a column of relations
  edge_features: [] # columns of the edge table to use
  edge_label: null # the column to predict with task=edge
  edge_split: null # as split, for the edge table
  repeated_edges: all # or first: which rows for one edge give it features and labels
  time: null # when each edge or node came to be; null finds the edges' column of times, none ignores it
  node_time: null # the nodes' column of times, where that has another name
  outcomes: [] # columns of edges with times that are known only afterwards, and that only later examples read
  dates: auto # whether times that are numbers are a spreadsheet's dates: serial or plain
  graph_id: null # for task=graph: the column that says which graph a node is in
  graphs: null # a table with one row a graph
  label_copies: drop # or keep: features that copy the label
  row_order: content # or file, for rows that no id tells apart
  layout: auto # of the edges: plain, matrix or adjacency_list
  header: null # true or false, if it is not recognised
  encoding: null # such as cp1251, for text that is not Unicode or Windows-1252
  decimal: null # point or comma
  day_first: null # true or false, for dates such as 01/02/2024
  missing: null # what stands for a blank, as in [NA,-999]; null: the usual spellings
  missing_labels: null # in place of missing, for the labels
  class_order: training # or sorted: how the model's outputs are ordered
model_for_task: {node: tuned_sage, graph: tuned_sage}
