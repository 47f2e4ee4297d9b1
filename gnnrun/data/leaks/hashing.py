"""64-bit hashes of rows, nodes and whole graphs, for telling whether two items have the same content.

Runs save these hashes, to check later that pre-training saw no test item. So their values must never change. All
arithmetic on them wraps around at 2⁶⁴, and a sum of hashes stands for a set, whatever its order.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from torch import Tensor

from gnnrun.data.features.composite import raw_blocks
from gnnrun.data.features.contracts import Features
from gnnrun.data.records import Collection, Links, Network

CELLS_AT_ONCE = 1_000_000
"""A large table is hashed in blocks, to bound the memory of the copies."""
FULLEST_TO_SKIP_ZEROS = 0.05
"""In a fuller table, finding the entries takes longer than hashing every cell."""
BLANK = np.pi * 1e300
"""Stands for NaN, which has many bit patterns."""

# Added to a node's hash, so that its own part in a round differs from what it sends along an edge or against one.
OWN = np.uint64(1)
ALONG_AN_EDGE = np.uint64(2)
AGAINST_AN_EDGE = np.uint64(3)


def mixed(values: np.ndarray) -> np.ndarray:
    """A hash of each number or text."""
    return pd.util.hash_array(values, categorize=False)


def row_hashes(values: np.ndarray) -> np.ndarray:
    """A hash of each row of numbers, whatever their dtype: [num_rows, num_columns] -> [num_rows]."""
    random_factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64)
    odd_factors = np.bitwise_or(random_factors, np.uint64(1))  # An even factor would lose a column's highest bit.
    blocks = np.array_split(values, 1 + values.size // CELLS_AT_ONCE)
    sums = [_weighted_bits(block, odd_factors) for block in blocks]
    return mixed(np.concatenate(sums))


def tensor_row_hashes(x: Tensor) -> np.ndarray:
    """A hash of each row of a model's input, which may be sparse."""
    x = x.cpu()
    if not x.is_sparse:
        return row_hashes(x.numpy())
    x = x.coalesce()
    row, column = x.indices().numpy()
    entry_hashes = row_hashes(np.column_stack([column, x.values().numpy()]))
    return _sum_by_group(entry_hashes, row, len(x))


def sparse_row_codes(matrix: sparse.csr_array) -> np.ndarray:
    """A number from 0 for each row, which is the same for equal rows, and does not depend on their order."""
    entries = matrix.tocoo()
    entry_hashes = row_hashes(np.column_stack([entries.col, entries.data]))
    return np.unique(_sum_by_group(entry_hashes, entries.row, matrix.shape[0]), return_inverse=True)[1]


def feature_hashes(features: Features | None, count: int) -> np.ndarray:
    """A hash of the raw features of each of `count` items. It is 0 for those that have none."""
    hashes = np.zeros(count, dtype=np.uint64)
    for items, raw in raw_blocks(features, count):
        hashes[items] = row_hashes(raw.values)
    return hashes


def with_neighbours(hashes: np.ndarray, links: Links | None, rounds: int, of_links: np.ndarray | int = 0) -> np.ndarray:
    """The nodes' hashes, refined so that they stay equal only if `rounds` of message passing cannot tell them apart.

    This is the Weisfeiler-Lehman test. `of_links` holds a hash of each link's own content.
    """
    if links is None:
        return hashes
    source, target = links.index
    towards_the_source = AGAINST_AN_EDGE if links.directed else ALONG_AN_EDGE
    for _ in range(rounds):
        refined = mixed(hashes + OWN)
        np.add.at(refined, target, mixed(hashes[source] + of_links + ALONG_AN_EDGE))
        np.add.at(refined, source, mixed(hashes[target] + of_links + towards_the_source))
        hashes = refined
    return hashes


def graph_hashes(collection: Collection, rounds: int = 6) -> np.ndarray:
    """A hash of each graph, equal for those that message passing cannot tell apart, however their nodes are ordered."""
    network = collection.network
    node_hashes = feature_hashes(network.features, len(network))
    node_hashes = _with_arrays(node_hashes, [network.pos, network.node_type])
    node_hashes = with_neighbours(node_hashes, network.links, rounds, _link_hashes(network))
    first_nodes = collection.sizes.cumsum() - collection.sizes
    return np.add.reduceat(mixed(node_hashes), first_nodes)


def _link_hashes(network: Network) -> np.ndarray | int:
    """A hash of each link's features, weight and type."""
    links = network.links
    if links is None or len(links) == 0:
        return 0
    if network.edge_rows is None:
        hashes = feature_hashes(network.edge_features, len(links))
    else:
        link_of_row = network.edge_rows.merged
        hashes = _sum_by_group(feature_hashes(network.edge_features, len(link_of_row)), link_of_row, len(links))
    return _with_arrays(hashes, [links.weight, links.attr, links.type])


def _with_arrays(hashes: np.ndarray, arrays: list[np.ndarray | None]) -> np.ndarray:
    """Makes each item's hash depend on its row in each of the arrays too."""
    for values in arrays:
        if values is not None:
            hashes = mixed(hashes) + row_hashes(values.reshape(len(hashes), -1))
    return hashes


def _sum_by_group(hashes: np.ndarray, groups: np.ndarray, num_groups: int) -> np.ndarray:
    sums = np.zeros(num_groups, dtype=np.uint64)
    np.add.at(sums, groups, hashes)
    return sums


def _weighted_bits(block: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """[num_rows]: the sum of each cell's bits times its column's factor. A zero adds nothing, so many are skipped."""
    is_entry = block != 0
    if np.count_nonzero(is_entry) > FULLEST_TO_SKIP_ZEROS * block.size:
        return _bits_of(block) @ factors
    row, column = np.divmod(np.flatnonzero(is_entry), block.shape[1])
    return _sum_by_group(_bits_of(block[row, column]) * factors[column], row, len(block))


def _bits_of(numbers: np.ndarray) -> np.ndarray:
    """The same 64 bits for equal numbers."""
    doubles = numbers + np.float64(0)  # Adding 0 also makes −0 plain 0.
    if not np.isfinite(numbers).all():  # Looking is several times quicker than replacing nothing.
        doubles = np.nan_to_num(doubles, nan=BLANK)
    bits = doubles.view(np.uint64)
    # A float's low bits are often all zero, and a product only carries upwards. So the high half is folded down.
    return bits ^ (bits >> np.uint64(32))
