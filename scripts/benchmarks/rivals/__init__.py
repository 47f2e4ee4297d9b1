"""gnnrun's encoders and tasks, written with PyG at its best, or in plain torch where PyG has nothing.

A rival has the sizes, the batches and the number of parameters of the run that it is timed against. It gets sparse
features and sparse matrices where its layers take them and gain by them, and keeps what it can from epoch to epoch.
"""
