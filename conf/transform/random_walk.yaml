# Adds to each node's features the chance that a random walk is back at it after 1, 2... steps.
_target_: gnnrun.graphs.transforms.random_walk.RandomWalk
walk_length: 20
