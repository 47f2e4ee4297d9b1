# Joins all nodes within a distance of one another in feature space.
_target_: gnnrun.graphs.builders.distance.Radius
radius: 1.0
metric: euclidean # euclidean, cosine or manhattan
