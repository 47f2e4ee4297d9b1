"""GATv2."""

from gnnrun.models.encoders.messages.gat import GAT


class GATv2(GAT):
    v2 = True
