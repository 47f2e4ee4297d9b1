"""The leading eigenvectors of a symmetric matrix, in a basis that neither chance nor rounding decides.

Where an eigenvalue repeats, any rotation of its eigenvectors is as good, and solvers return whichever their rounding
leads to. A model has learned one. So column j is always the part of the j-th of some fixed random vectors, the probes,
that lies in its eigenspace and is orthogonal to the columns before it.
"""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

if TYPE_CHECKING:  # SciPy loads `sparse.linalg` on first use, which most commands never come to.
    from scipy.sparse.linalg import LinearOperator

MOST_RESTARTS = 1000
TOLERANCE = 1e-7
TIE = 1e-9
"""Eigenvalues that are closer than this count as one."""


class NotConverged(Exception):
    """The eigenvalues are too close together for an iterative method."""


def after_the_first_of_dense(stack: np.ndarray, k: int) -> np.ndarray:
    """[count, size, size] -> [count, size, at most k], by falling eigenvalue."""
    values, vectors = np.linalg.eigh(stack)
    return _in_fixed_basis(values[:, ::-1][:, 1:], vectors[:, :, ::-1][:, :, 1:], k)


def after_the_first_of_sparse(matrix: sparse.csr_array, k: int) -> np.ndarray:
    """[size, size] -> [size, k], the same columns. No eigenvalue may be below −1."""
    shifted = matrix + sparse.eye_array(matrix.shape[0])  # Then a vector that is deflated to 0 comes last.
    values, vectors, next_value = _leading(shifted, k + 1)
    is_cut = values < next_value + TIE  # Their eigenspace has more vectors than fit, so these are any of them.
    is_cut[0] = False
    if is_cut.any():
        rest = _deflated(shifted, values[~is_cut], vectors[:, ~is_cut])
        probes = _probes(matrix.shape[0], k)[:, is_cut[1:]]
        parts = [_part_in_top_eigenspace(probe, rest, values[-1]) for probe in probes.T]
        vectors[:, is_cut] = np.linalg.qr(np.stack(parts, 1)).Q
    return _in_fixed_basis(values[None, 1:], vectors[None, :, 1:], k)[0]


def basis_size(count: int) -> int:
    """How many vectors the search for `count` eigenvectors keeps."""
    return max(2 * count + 1, 40)


def _leading(matrix: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The largest eigenvalues with all their repeats, their vectors, and the eigenvalue that follows.

    From one start, Lanczos' method finds only one vector of each eigenspace. So it starts again on what is left,
    until that holds nothing larger.
    """
    rng = np.random.default_rng(0)
    values, vectors = _lanczos(sparse.linalg.aslinearoperator(matrix), count, rng)
    num_wanted = 1
    while True:
        more_values, more_vectors = _lanczos(_deflated(matrix, values, vectors), num_wanted, rng)
        num_missed = int((more_values > values[-1] + TIE).sum())
        if not num_missed:
            return values, vectors, more_values[0]
        values = np.concatenate([values, more_values])
        largest = np.argsort(-values, kind="stable")[:count]
        values = values[largest]
        vectors = np.concatenate([vectors, more_vectors], 1)[:, largest]
        num_wanted = min(4 * num_missed, count)


def _lanczos(operator: "LinearOperator", count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The largest first. `rng` draws the start, and the restarts that few distinct eigenvalues cause."""
    try:
        values, vectors = sparse.linalg.eigsh(
            operator, count, which="LA", ncv=basis_size(count), maxiter=MOST_RESTARTS, tol=TOLERANCE, rng=rng
        )
    except sparse.linalg.ArpackError as error:
        raise NotConverged from error
    order = np.argsort(-values, kind="stable")
    return values[order], vectors[:, order]


def _deflated(matrix: sparse.csr_array, values: np.ndarray, vectors: np.ndarray) -> "LinearOperator":
    """With the eigenvalue 0 for these eigenvectors."""
    rows = np.ascontiguousarray(vectors.T)
    return sparse.linalg.LinearOperator(
        matrix.shape, lambda x: matrix @ x - (values * (rows @ x)) @ rows, dtype=matrix.dtype
    )


def _part_in_top_eigenspace(probe: np.ndarray, operator: "LinearOperator", value: float) -> np.ndarray:
    """That eigenspace is the null space of `value` − `operator`, which conjugate gradients never move in."""
    gap = sparse.linalg.LinearOperator(operator.shape, lambda x: value * x - operator @ x, dtype=operator.dtype)
    other_parts, failure = sparse.linalg.cg(gap, gap @ probe, rtol=0, atol=TOLERANCE)
    if failure:
        raise NotConverged
    return probe - other_parts


def _in_fixed_basis(values: np.ndarray, vectors: np.ndarray, k: int) -> np.ndarray:
    """The first `k` columns, from `values` [count, n] and their `vectors` [count, size, n]."""
    k = min(k, values.shape[1])
    is_in_eigenspace = np.abs(values[:, :, None] - values[:, None, :k]) < TIE
    coordinates = vectors.mT @ _probes(vectors.shape[1], k)
    return vectors @ np.linalg.qr(coordinates * is_in_eigenspace).Q


def _probes(size: int, count: int) -> np.ndarray:
    """[size, count]. Saved runs depend on them, and NumPy promises that only `RandomState` never changes its draws."""
    return np.random.RandomState(0).normal(size=(count, size)).T
