"""Merging a large graph's links, which have nothing but their ends, with little more memory than the result takes."""

import numpy as np

from gnnrun.data.large import release_pages, stretches
from gnnrun.data.records import Links


def merge_many_links(index: np.ndarray, num_nodes: int, directed: bool) -> Links:
    """What `merge_links` makes of `index`, which is [2, links] of any whole numbers, and may be a mapped file."""
    keys = _distinct_keys(index, num_nodes, directed)
    is_no_loop = np.concatenate([keys[part] % (num_nodes + 1) != 0 for part in stretches(len(keys))])
    num_mirrors = 0 if directed else np.count_nonzero(is_no_loop)
    edge_index = np.empty((2, len(keys) + num_mirrors), dtype=np.int64)
    once = edge_index[:, : len(keys)]
    np.divmod(keys, num_nodes, out=(once[0], once[1]))
    del keys

    end = once.shape[1]
    for part in [] if directed else stretches(end):
        mirrors = once[::-1, part].compress(is_no_loop[part], axis=1)
        edge_index[:, end : end + mirrors.shape[1]] = mirrors
        end += mirrors.shape[1]
    return Links(once, directed, edge_index=edge_index)


def _distinct_keys(index: np.ndarray, num_nodes: int, directed: bool) -> np.ndarray:
    """source · num_nodes + target, in rising order."""
    keys = np.empty(index.shape[1], dtype=np.int64)
    for part in stretches(len(keys)):
        source, target = index[:, part].astype(np.int64)
        if not directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        keys[part] = source * num_nodes + target
        release_pages(index)
    keys.sort()
    return keys[np.append(True, keys[1:] != keys[:-1])]
