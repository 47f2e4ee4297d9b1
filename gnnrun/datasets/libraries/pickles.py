"""Unpickling files that nobody vouches for, or letting a library do it.

Many of PyG's data sets are pickles, which it opens without a guard, and somebody else's run can point `data_dir` at
files of its own. A pickle runs code only through what it names, and Python announces each such name as an audit event.
"""

import contextlib
import functools
import pickle
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any

_NUMPY_CORES = ("numpy.core", "numpy._core")
ARRAY_NAMES = frozenset(
    {
        *("builtins.list", "__builtin__.list", "collections.defaultdict", "numpy.dtype", "numpy.ndarray"),
        *(f"{core}.{name}" for core in _NUMPY_CORES for name in ("multiarray._reconstruct", "numeric._frombuffer")),
        *("scipy.sparse.csr_matrix", "scipy.sparse._csr.csr_matrix"),
    }
)
"""What pickles of arrays, CSR matrices, lists and dictionaries name, in old and new versions of their libraries."""

_BUILT_IN = ("list", "dict", "set", "frozenset", "tuple", "int", "float", "bool", "slice", "range", "object")
_SPARSE = ("coo", "csr", "csc", "lil")
_STORAGES = ("Bool", "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double")
DATA_NAMES = frozenset(
    {
        *ARRAY_NAMES,
        *(f"{module}.{name}" for module in ("builtins", "__builtin__") for name in _BUILT_IN),
        *("collections.OrderedDict", "_codecs.encode"),
        *("copyreg._reconstructor", "copy_reg._reconstructor"),
        *("numpy.matrix", *(f"{core}.multiarray.scalar" for core in _NUMPY_CORES)),
        *(f"scipy.sparse.{prefix}{kind}.{kind}_matrix" for prefix in ("", "_") for kind in _SPARSE),
        *(f"torch.{kind}Storage" for kind in _STORAGES),
        *("torch.Size", "torch._utils._rebuild_tensor_v2", "torch.storage._load_from_bytes"),
        *(f"torch_geometric.data.data.{name}" for name in ("Data", "DataEdgeAttr", "DataTensorAttr")),
        *(f"torch_geometric.data.storage.{kind}Storage" for kind in ("Base", "Global", "Node", "Edge")),
        "torch_geometric.data.hetero_data.HeteroData",
    }
)
"""Those, and what pickles of other containers, tensors and graphs name."""

_allowed: ContextVar[frozenset[str] | None] = ContextVar("allowed", default=None)


@contextlib.contextmanager
def only_data_pickles(names: frozenset[str] = DATA_NAMES) -> Iterator[None]:
    """Within the block, a pickle that names anything but `names` is stopped before that is imported."""
    _install_hook()
    token = _allowed.set(names)
    try:
        yield
    finally:
        _allowed.reset(token)


def load_pickled_arrays(path: Path) -> Any:
    """It may name only `ARRAY_NAMES`, and may have been written by Python 2."""
    with path.open("rb") as file, only_data_pickles(ARRAY_NAMES):
        return _WithTodaysNames(file, encoding="latin1").load()


class _WithTodaysNames(pickle.Unpickler):
    """SciPy is retiring the module that old pickles of a CSR matrix name."""

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class("scipy.sparse" if module == "scipy.sparse.csr" else module, name)


@functools.cache
def _install_hook() -> None:
    """Once, since Python cannot remove one."""
    sys.addaudithook(_refuse_other_names)


def _refuse_other_names(event: str, arguments: tuple[str, ...]) -> None:
    if event != "pickle.find_class":
        return
    allowed = _allowed.get()
    name = ".".join(arguments)
    if allowed is not None and name not in allowed:
        raise pickle.UnpicklingError(f"a pickle names {name}, which is not data and could run code")
