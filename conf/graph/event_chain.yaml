# Nodes are a window's events, joined in order of time.
_target_: gnnrun.graphs.builders.events.EventChain
super_nodes: true # a node for each sensor, which its events feed
