# Adds to each graph a node that is joined to all its others.
_target_: gnnrun.graphs.transforms.virtual_node.VirtualNode
