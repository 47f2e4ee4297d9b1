"""A graph's tensors as NumPy's and SciPy's arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from gnnrun.data.features.blocks import Matrix, as_matrix
from gnnrun.data.graph import Graph


def dense(x: Matrix) -> np.ndarray:
    return x if isinstance(x, np.ndarray) else x.toarray()


def column_stack(blocks: list[Matrix]) -> Matrix:
    """In single precision. The result is sparse if any block is."""
    blocks = [block for block in blocks if block.shape[1]] or blocks[:1]
    if len(blocks) == 1:
        return blocks[0].astype(np.float32, copy=False)
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks, axis=1, dtype=np.float32)
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr", dtype=np.float32)


def content_of(x: Matrix) -> list[Any]:
    """For `fingerprint_of`."""
    if isinstance(x, np.ndarray):
        return [x.shape, x]
    return [x.shape, x.indptr, x.indices, x.data]


def edge_content(graph: Graph) -> list[Any]:
    tensors = (graph.edge_index, graph.edge_weight, graph.edge_type, graph.edge_attr)
    return [graph.undirected, *(None if tensor is None else content_of(as_matrix(tensor)) for tensor in tensors)]
