# Joins sensors whose training readings correlate: the top k, or all above a threshold.
_target_: gnnrun.graphs.builders.sensors.Similarity
k: 4
threshold: null
