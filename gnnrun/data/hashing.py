"""64-bit hashes of rows, nodes and whole graphs, by their content."""

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.composite import raw_blocks
from gnnrun.data.records import Collection, Features, Links, Network

BLOCK_CELLS = 1_000_000


def mixed(values: np.ndarray) -> np.ndarray:
    """A hash of each number or text."""
    return pd.util.hash_array(values, categorize=False)


def row_hashes(values: np.ndarray) -> np.ndarray:
    """[rows, columns] -> [rows]"""
    factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64) | np.uint64(1)
    hashes = []
    for block in np.array_split(values, 1 + values.size // BLOCK_CELLS):
        bits = np.nan_to_num(block + np.float64(0), nan=np.pi * 1e300).view(np.uint64)  # Adding 0 makes −0 plain 0.
        # A float's low bits are often all zero, and a product only carries upwards.
        hashes.append((bits ^ (bits >> np.uint64(32))) @ factors)
    return mixed(np.concatenate(hashes))


def feature_hashes(features: Features | None, count: int) -> np.ndarray:
    hashes = np.zeros(count, dtype=np.uint64)
    for rows, raw in raw_blocks(features, count):
        hashes[rows] = row_hashes(raw.values)
    return hashes


def with_neighbours(hashes: np.ndarray, links: Links | None, rounds: int, of_links: np.ndarray | int = 0) -> np.ndarray:
    """Weisfeiler-Lehman refinement: nodes keep equal hashes if `rounds` of message passing cannot tell them apart."""
    if links is None:
        return hashes
    source, target = links.index
    for _ in range(rounds):
        heard = mixed(hashes + np.uint64(1))
        np.add.at(heard, target, mixed(hashes[source] + of_links + np.uint64(2)))
        np.add.at(heard, source, mixed(hashes[target] + of_links + np.uint64(2 + links.directed)))
        hashes = heard
    return hashes


def graph_hashes(collection: Collection, rounds: int = 6) -> np.ndarray:
    """Equal for graphs that message passing cannot tell apart, however their nodes are named or ordered."""
    network = collection.network
    hashes = feature_hashes(network.features, len(network))
    for values in (network.pos, network.node_type):
        if values is not None:
            hashes = mixed(hashes) + row_hashes(values.reshape(len(network), -1))
    hashes = with_neighbours(hashes, network.links, rounds, _link_hashes(network))
    return np.add.reduceat(mixed(hashes), collection.sizes.cumsum() - collection.sizes)


def _link_hashes(network: Network) -> np.ndarray | int:
    links = network.links
    if links is None or not len(links):
        return 0
    hashes = np.zeros(len(links), dtype=np.uint64)
    merged = np.arange(len(links)) if network.edge_rows is None else network.edge_rows.merged
    np.add.at(hashes, merged, feature_hashes(network.edge_features, len(merged)))
    for values in (links.weight, links.attr, links.type):
        if values is not None:
            hashes = mixed(hashes) + row_hashes(values.reshape(len(links), -1))
    return hashes


def tensor_row_hashes(x: Tensor) -> np.ndarray:
    """Of a model's input, which may be sparse."""
    x = x.cpu()
    if not x.is_sparse:
        return row_hashes(x.numpy())
    (row, column), values = x.coalesce().indices().numpy(), x.coalesce().values().numpy()
    hashes = np.zeros(len(x), dtype=np.uint64)
    np.add.at(hashes, row, row_hashes(np.column_stack([column, values])))
    return hashes
