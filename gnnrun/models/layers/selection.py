# BRIDGE: use gnnrun.models.numbering
from gnnrun.models.numbering import membership

__all__ = ["membership"]
