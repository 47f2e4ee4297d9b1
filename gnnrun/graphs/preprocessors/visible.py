"""Which nodes and links of a network a stage of training may see."""

from typing import NamedTuple

import numpy as np

from gnnrun.data.records import Network


class Visible(NamedTuple):
    """The part of a network that a stage of training may see. Built edges and structural features come from it alone.

    None stands for all.
    """

    nodes: np.ndarray | None = None
    """Sorted."""
    links: np.ndarray | None = None

    def of_nodes(self, values: np.ndarray) -> np.ndarray:
        return values if self.nodes is None else values[self.nodes]

    def links_in(self, network: Network) -> np.ndarray:
        """The numbers of the links that are visible, and whose ends are."""
        links = np.arange(network.link_index.shape[1]) if self.links is None else self.links
        if self.nodes is None:
            return links
        return links[np.isin(network.link_index[:, links], self.nodes).all(0)]


EVERYTHING = Visible()
