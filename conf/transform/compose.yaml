# Several transforms in turn. Each is a mapping of a `_target_`, PyG's or your own, and its arguments.
_target_: gnnrun.graphs.transforms.transform.Compose
transforms: []
