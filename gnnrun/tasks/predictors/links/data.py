"""A network, as link prediction needs it."""

from dataclasses import dataclass
from functools import cached_property

from gnnrun.data.records import Links
from gnnrun.tasks.predictors.links.candidates import Candidates
from gnnrun.tasks.predictors.links.triples import KnownTriples
from gnnrun.tasks.predictors.network import NetworkData


@dataclass(frozen=True, eq=False)
class LinkData:
    nodes: NetworkData
    """In training, its graph has only the training links."""
    links: Links
    """All of them."""
    candidates: Candidates

    @cached_property
    def known_triples(self) -> KnownTriples:
        network = self.nodes.network
        kinds = network.node_type if self.candidates.kinds is None else self.candidates.kinds
        return KnownTriples(self.links, len(network), kinds)
