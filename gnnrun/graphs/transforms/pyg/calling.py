"""Calling a transform in PyG's form, with a short message if it fails."""

import warnings
from collections.abc import Callable
from typing import Any

from gnnrun.errors import InputError

TORCHS_NOTICES = "Sparse (invariant checks|CS[RC] tensor support)"
"""Warnings that PyG's use of sparse tensors sets off, and that the user can do nothing about."""


def call(name: str, transform: Callable[[Any], Any], data: Any, advice: str = "") -> Any:
    """`advice` is for the user, should the transform raise."""
    from torch_geometric.data import Data, HeteroData

    keys = sorted(data.keys())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", TORCHS_NOTICES)
            result = transform(data)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{name} needs a package that is not installed: {error}") from error
    except Exception as error:
        reason = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
        given = ", ".join(key for key in keys if not key.startswith("gnnrun"))
        raise InputError(f"{name} failed on this data ({reason}). It was given {given}. {advice}".strip()) from error
    if not isinstance(result, Data | HeteroData):
        raise InputError(f"{name} returned a {type(result).__name__}. A transform must return one graph.")
    return result
