# A layer of nodes for each instant, with spatial, temporal and spatial-temporal edges.
_target_: gnnrun.graphs.builders.spatiotemporal.Spatiotemporal
instants: null # one for each step of the window
k: 4 # spatial neighbours, if the data has no edges
