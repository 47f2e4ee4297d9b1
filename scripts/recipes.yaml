# The recipes of docs/results.md, in order. `shows` names the metrics; the default is the run's own test metrics.
Nodes:
  digits_gcn: {protocol: "20 labels a class, 5 seeds"}
  cora_gcn: {published: "0.815", protocol: "public split, 10 seeds"}
  citeseer_gcn: {published: "0.703", protocol: "public split, 10 seeds"}
  cora_gat: {published: "0.830", protocol: "public split, 5 seeds"}
  cora_sage: {published: "0.801", protocol: "public split, 10 seeds"}
  cora_sgc: {published: "0.810", protocol: "public split, 3 rounds, 10 seeds"}
  cora_appnp: {published: "0.837", protocol: "public split, 10 seeds"}
  cora_gcnii: {published: "0.855 at 64 layers", protocol: "public split, 3 seeds", overrides: ["layers=16,64"]}
  cora_graph_unet: {published: "0.844", protocol: "public split, 5 seeds"}
  minesweeper_sage: {published: "0.935", protocol: "10 fixed splits"}
  cora_tuned: {published: "0.851", protocol: "tunedGNN's split, 3 seeds"}
  photo_tuned: {published: "0.968", protocol: "tunedGNN's split, 3 seeds"}
  minesweeper_tuned: {published: "0.979", protocol: "the first 3 fixed splits"}
  texas: {published: "MLP 0.808, GCN 0.551, SAGE 0.824", protocol: "10 fixed splits, undirected", shows: [test/accuracy]}
Depth:
  oversmoothing: {protocol: "public split, raw features, 5 seeds", shows: [test/accuracy, mad]}
  depth: {published: "JKNet 0.802 at 16 layers", protocol: "public split, 3 seeds", only: {layers: "16"}, figure: effect}
  normalization: {protocol: "public split, 5 seeds"}
Graphs, links and types:
  nci1_gin: {published: "0.800", protocol: "10 folds, inner validation"}
  proteins_gin: {published: "0.733", protocol: "10 folds, inner validation"}
  imdb_binary_gin: {published: "0.712", protocol: "10 folds, structural features"}
  mutag_gin: {published: "0.809", protocol: "10 folds; published on 5"}
  pooling: {published: "SAGPool 0.719, DiffPool 0.737", protocol: "PROTEINS, 5 folds"}
  esol_mpnn: {published: "0.719", protocol: "5 random folds"}
  csl: {protocol: "5 folds, 3 seeds"}
  zinc: {published: "PNA 0.142, GPS 0.070", protocol: "nearly the benchmark's split, 1 seed"}
  molecules: {published: "Chemprop 0.809, 0.710, none, 2.08", protocol: "scaffold split, 3 seeds"}
  cora_link: {published: "0.910", protocol: "85/5/10, 10 seeds", shows: [test/roc_auc, baseline/roc_auc]}
  cora_ncn: {published: "0.891", protocol: "70/10/20, 3 seeds; the baseline counts common neighbours", shows: [test/hits_at_100, baseline/hits_at_100]}
  aifb_rgcn: {published: "0.958", protocol: "a fifth of training validates, 5 seeds"}
  imdb_hetero: {published: "HAN 0.56 to 0.58", protocol: "400/400/3,478 films, 5 seeds"}
  umls_link: {published: "ComplEx 0.93 to 0.94", protocol: "filtered, both directions, 3 seeds", shows: [test/mrr, baseline/mrr]}
Time and several tables:
  bitcoin_otc: {protocol: "the last 15% by time, rolling, 3 seeds", shows: [test/roc_auc, boosting_neighbours/roc_auc]}
  collegemsg: {protocol: "the last 15% by time, rolling, 3 seeds", shows: [test/roc_auc, boosting_neighbours/roc_auc, linked_before/roc_auc]}
  formula1: {published: "RelBench's GNN, frozen: dnf 0.726, top3 0.755, position 4.02", protocol: "RelBench's examples, 3 seeds", beside: boosting_neighbours}
Without labels:
  cora_dgi: {published: "0.823", protocol: "linear probe, public split, 3 seeds", shows: &probe [test/accuracy, raw/accuracy, untrained/accuracy]}
  cora_contrast: {published: "GRACE 0.819", protocol: "linear probe, public split, 3 seeds", shows: *probe}
  cora_reconstruct: {published: "GraphMAE 0.842", protocol: "linear probe, public split, 3 seeds", shows: *probe}
  cora_node2vec: {published: "0.711", protocol: "linear probe, public split, 3 seeds"}
  cora_cluster: {published: "DGI with k-means 0.562", protocol: "all nodes, 3 seeds", shows: [nmi, modularity]}
  ba_shapes_explain: {published: "0.925", protocol: "edges within 3 hops of 80 house nodes, 3 seeds", shows: [explanation/roc_auc]}
  pretrain: {protocol: "Cora, 2 labels a class, 5 seeds"}
Sensors:
  activity: {protocol: "each of 8 subjects left out in turn", shows: [test/accuracy, forest/accuracy]}
  smart_home: {protocol: "from 2011-07-06, 3 seeds", shows: [test/accuracy, test/macro_f1, forest/accuracy, forest/macro_f1]}
  localization: {protocol: "the validation file, 3 seeds", shows: [test/position_error, test/floor_accuracy, knn/position_error, knn/floor_accuracy]}
  disaggregation:
    protocol: "August and September, 1 seed; the baseline says 0 W"
    shows: [test/mae/Kettle, test/mae/Dishwasher, forest/mae/Kettle, forest/mae/Dishwasher, baseline/mae/Kettle, baseline/mae/Dishwasher]
  traffic:
    protocol: "last 20%, 3 seeds, 90% intervals; the baseline repeats the last value"
    shows: [test/mae/step_3, test/mae/step_6, test/mae/step_12, test/coverage, test/coverage/step_12, test/interval_width/step_12, baseline/mae/step_12]
Filters and recommendation:
  recommender_lab: {protocol: "one film, 10 splits; the baseline is the training mean", shows: [test/rmse, baseline/rmse], versus_baseline: true}
  movielens: {published: "GC-MC 0.910", protocol: "split u1, 3 seeds", shows: [test/rmse, biases/rmse, test/recall_at_20]}
  movielens_filter: {protocol: "split u1, 1 seed", shows: [test/rmse, biases/rmse, test/recall_at_20]}
  movielens_top:
    protocol: "split u1, all unseen films, 3 seeds"
    shows: [test/recall_at_20, test/ndcg_at_20, ease/recall_at_20, ease/ndcg_at_20, popularity/recall_at_20, popularity/ndcg_at_20]
  stability: {protocol: "one film, 5 splits", shows: [test/rmse, stability/dilation_slope, stability/relative_slope], figure: stability}
  transfer: {protocol: "3 seeds; the sizes are in the plot", shows: [test/rmse, transfer/score_on_largest], figure: transfer-data2-graphon}
  permutation: {protocol: "MUTAG, 3 seeds", shows: [test/accuracy, equivariance/relative_change]}
