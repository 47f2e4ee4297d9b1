"""A hash of a record's content, by which a saved run knows whether it is given its own data again.

Runs save it, so it must never change for the same data: the fields of records keep their names and their order.
"""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import Field, fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.data.large import release_pages, stretches

NOT_CONTENT = {"content": False}
"""The `metadata` of a dataclass's field that is no part of the fingerprint."""


def fingerprint_of(value: object) -> str:
    """32 hexadecimal digits for arrays, tables and plain values, nested in dataclasses, tuples, lists and dicts.

    A class may say for itself what stands for it, with a method `fingerprint_parts()` that yields such values.
    """
    digest = hashlib.sha256()
    for chunk in _as_bytes(value):
        digest.update(chunk)
    return digest.hexdigest()[:32]


def with_evidence(fingerprint: str, evidence: object) -> str:
    """A record's fingerprint, and a hash of what else decides its split. They stay apart, to tell which has changed."""
    return f"{fingerprint}+{fingerprint_of(evidence)}"


def of_the_data(fingerprint: str) -> str:
    """Without any such evidence."""
    return fingerprint.partition("+")[0]


def _as_bytes(value: Any) -> Iterator[bytes | memoryview]:
    parts = _parts_of(value)
    if parts is not None:
        for part in parts:
            yield from _as_bytes(part)
    elif _holds_text(value):
        yield "\0".join(value.tolist()).encode()
    elif isinstance(value, np.ndarray):
        rows = np.atleast_1d(value)
        for stretch in stretches(len(rows), math.prod(rows.shape[1:])):
            yield np.ascontiguousarray(rows[stretch]).reshape(-1).view(np.uint8).data
            release_pages(value)
    else:
        yield repr(value).encode()


def _parts_of(value: Any) -> Iterable[object] | None:
    """What a container holds, in a fixed order. None for anything else."""
    if hasattr(value, "fingerprint_parts"):
        return value.fingerprint_parts()
    if is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in fields(value) if _counts(field, value)]
    if isinstance(value, pd.DataFrame):
        return [(name, value[name]) for name in sorted(value.columns)]
    if isinstance(value, dict):
        return sorted(value.items())
    if isinstance(value, tuple | list):
        return value
    return None


def _counts(field: Field, owner: object) -> bool:
    """A field at its default does not, so that one added in a later release leaves old fingerprints as they are."""
    if not field.metadata.get("content", True):
        return False
    content = getattr(owner, field.name)
    is_default = isinstance(content, type(field.default)) and content == field.default
    return not is_default


def _holds_text(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "OU"
    return isinstance(value, pd.Series)
