"""Letting a library unpickle files that nobody vouches for.

Many of PyG's data sets are pickles, which it opens without a guard, and somebody else's run can point `data_dir` at
files of its own. A pickle runs code only through what it names, and Python announces each such name as an audit event.
"""

import contextlib
import functools
import pickle
import sys
from collections.abc import Iterator
from contextvars import ContextVar

_NUMPY_CORE = ("multiarray._reconstruct", "multiarray.scalar", "numeric._frombuffer")
_BUILT_IN = ("list", "dict", "set", "frozenset", "tuple", "int", "float", "bool", "slice", "range", "object")
_SPARSE = ("coo", "csr", "csc", "lil")
_STORAGES = ("Bool", "Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double")
DATA_NAMES = frozenset(
    {
        *(f"{module}.{name}" for module in ("builtins", "__builtin__") for name in _BUILT_IN),
        *("collections.OrderedDict", "collections.defaultdict", "_codecs.encode"),
        *("copyreg._reconstructor", "copy_reg._reconstructor"),
        *("numpy.dtype", "numpy.ndarray", "numpy.matrix"),
        *(f"numpy.{core}.{name}" for core in ("core", "_core") for name in _NUMPY_CORE),
        *(f"scipy.sparse.{prefix}{kind}.{kind}_matrix" for prefix in ("", "_") for kind in _SPARSE),
        *(f"torch.{kind}Storage" for kind in _STORAGES),
        *("torch.Size", "torch._utils._rebuild_tensor_v2", "torch.storage._load_from_bytes"),
        *(f"torch_geometric.data.data.{name}" for name in ("Data", "DataEdgeAttr", "DataTensorAttr")),
        *(f"torch_geometric.data.storage.{kind}Storage" for kind in ("Base", "Global", "Node", "Edge")),
        "torch_geometric.data.hetero_data.HeteroData",
    }
)
"""What pickles of arrays, tensors and graphs name, as old and new versions of their libraries write them."""

_is_guarded = ContextVar("is_guarded", default=False)


@contextlib.contextmanager
def only_data_pickles() -> Iterator[None]:
    """Within the block, a pickle that names anything but `DATA_NAMES` is stopped before that is imported."""
    _install_hook()
    token = _is_guarded.set(True)
    try:
        yield
    finally:
        _is_guarded.reset(token)


@functools.cache
def _install_hook() -> None:
    """Once, since Python cannot remove one."""
    sys.addaudithook(_refuse_other_names)


def _refuse_other_names(event: str, arguments: tuple[str, ...]) -> None:
    if event == "pickle.find_class" and _is_guarded.get() and ".".join(arguments) not in DATA_NAMES:
        raise pickle.UnpicklingError(f"a pickle names {'.'.join(arguments)}, which is not data and could run code")
