# Each node hears from its k nearest neighbours in feature space.
_target_: gnnrun.graphs.builders.distance.Nearest
k: 10
metric: euclidean # euclidean, cosine or manhattan
directed: true # false adds the reverse of each edge
