# The graph as it is built.
_target_: gnnrun.graphs.transforms.transform.NoTransform
data_encodings: true # join the encodings that a PyG data set holds, such as `pe`, to the features
