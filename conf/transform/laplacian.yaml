# Adds to each node's features the Laplacian's smoothest eigenvectors, whose signs are flipped at random in training.
_target_: gnnrun.graphs.transforms.laplacian.Laplacian
k: 8
