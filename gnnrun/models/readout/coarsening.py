# BRIDGE: use gnnrun.models.readout.choice
from gnnrun.models.readout.choice import make_pooling

__all__ = ["make_pooling"]
