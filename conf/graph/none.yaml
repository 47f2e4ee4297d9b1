# No edges: what the features alone can do.
_target_: gnnrun.graphs.builders.builder.NoEdges
