# BRIDGE: use gnnrun.models.layers.drop_edge, gnnrun.models.layers.norm and gnnrun.models.numbering
from gnnrun.models.layers.drop_edge import drop_edges
from gnnrun.models.layers.norm import BatchNorm
from gnnrun.models.numbering import pair_numbers

__all__ = ["BatchNorm", "drop_edges", "pair_numbers"]
