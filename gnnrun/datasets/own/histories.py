"""Links that have times. Each row of a file stays an event of its own."""

from dataclasses import replace

import numpy as np

from gnnrun.data.history import History, NodeExamples
from gnnrun.data.records import Links, Network, Parts
from gnnrun.tables.splits import parts_of


def in_time_order(links: Links, time: np.ndarray, content: np.ndarray | None = None) -> np.ndarray:
    """Links of one moment go by their ends, and then by what they hold, so the order of the file changes nothing.

    `content` ranks the rows by any further columns.
    """
    source, target = links.index if links.directed else np.sort(links.index, axis=0)
    labels = () if links.labels is None else links.labels.values.reshape(len(links), -1).T
    keys = [time, source, target, links.type, links.weight, content, *labels]
    return np.lexsort([key for key in reversed(keys) if key is not None])


def ordered_links(links: Links, order: np.ndarray, split_codes: list[np.ndarray]) -> Links:
    return replace(links.take(order), splits=tuple(parts_of(codes[order]) for codes in split_codes))


def history_of(network: Network, dated: bool, node_time: np.ndarray | None = None) -> History:
    """With what the network says of how it was read. A node with a time is an example at that time."""
    return History(
        network=replace(network, labels=None, splits=()),
        node_time=node_time,
        dated=dated,
        examples=None if node_time is None else nodes_as_examples(network, np.arange(len(network)), node_time),
        notes=network.notes,
        inferred_options=network.inferred_options,
        label_problem=network.label_problem,
    )


def history_of_events(network: Network, time: np.ndarray, dated: bool, split_codes: list[np.ndarray]) -> History:
    """The network has a link for each row of a file, and the arrays an entry."""
    assert network.links is not None
    order = in_time_order(network.links, time)
    in_order = replace(network, links=ordered_links(network.links, order, split_codes))
    return replace(history_of(in_order, dated), link_time=time[order], link_order=np.argsort(order))


def nodes_as_examples(network: Network, nodes: np.ndarray, node_time: np.ndarray) -> NodeExamples:
    """`nodes` are sorted."""

    def places_of(chosen: np.ndarray) -> np.ndarray:
        return np.searchsorted(nodes, chosen[np.isin(chosen, nodes)])

    return NodeExamples(
        ids=network.ids[nodes],
        nodes=nodes,
        time=node_time[nodes],
        is_own_time=True,
        labels=None if network.labels is None else network.labels.take(nodes),
        splits=tuple(Parts(*map(places_of, (parts.train, parts.val, parts.test))) for parts in network.splits),
        file_order=None if network.file_order is None else places_of(network.file_order),
    )
