# Joins sensors whose training readings correlate: the top k, or all above a threshold.
_target_: gnnrun.graphs.sensor_builders.Similarity
k: 4
threshold: null
