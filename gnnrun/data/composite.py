"""Features for typed nodes, and for nodes known only by their id. Both are sparse."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.records import Features, Fitted, RawColumns, require_same_form
from gnnrun.errors import InputError, counted


@dataclass(frozen=True, eq=False)
class IdentityFeatures(Features):
    """One column for each node, so that the first layer learns a row for each."""

    ids: np.ndarray

    def fit(self, rows: np.ndarray) -> Fitted:
        return {"names": self.ids.tolist(), "identity": True}

    def transform(self, fitted: Fitted) -> Tensor:
        require_same_form(fitted, "identity")
        column = torch.from_numpy(pd.Index(fitted["names"]).get_indexer(self.ids))
        row = (column >= 0).nonzero().squeeze(1)
        return sparse_rows(row, column[row], torch.ones(len(row)), (len(self.ids), len(fitted["names"])))

    def notes(self, fitted: Fitted) -> list[str]:
        new = len(set(self.ids) - set(fitted["names"]))
        notes = [f"{counted(len(self.ids), 'node')} without features: the model learns a row for each."]
        if new:
            notes.append(f"{counted(new, 'node')} not seen in training will be known by their neighbours alone.")
        return notes


@dataclass(frozen=True, eq=False)
class TypedFeatures(Features):
    """Each node type has columns of its own, so one linear map is a separate map for each type."""

    node_type: np.ndarray
    type_names: tuple[str, ...]
    parts: tuple[Features, ...]

    def without(self, names: list[str]) -> "TypedFeatures":
        """`names` are such as `author: age`."""
        parts = []
        for kind, part in zip(self.type_names, self.parts, strict=True):
            own = [name.removeprefix(f"{kind}: ") for name in names if name.startswith(f"{kind}: ")]
            parts.append(part.without(own))
        return replace(self, parts=tuple(parts))

    def fit(self, rows: np.ndarray) -> Fitted:
        """A type with no training row has no labels to leak, and is fitted on all of its nodes."""
        training = np.isin(np.arange(len(self.node_type)), rows)
        types = {}
        for code, (name, part) in enumerate(zip(self.type_names, self.parts, strict=True)):
            mine = training[self.node_type == code]
            types[name] = part.fit(np.flatnonzero(mine if mine.any() else ~mine))
        return {
            "names": [f"{name}: {column}" for name, fitted in types.items() for column in fitted["names"]],
            "types": types,
        }

    def transform(self, fitted: Fitted) -> Tensor:
        require_same_form(fitted, "types")
        widths = [len(block["names"]) for block in fitted["types"].values()]
        starts = dict(zip(fitted["types"], np.cumsum([0, *widths]).tolist(), strict=False))
        entries = []
        for code, (name, part) in enumerate(zip(self.type_names, self.parts, strict=True)):
            if name not in starts:
                raise InputError(
                    f"The node type {name!r} was not in the training data. Leave those nodes out, or train again."
                )
            block = part.transform(fitted["types"][name]).to_sparse().coalesce()
            nodes = torch.from_numpy(np.flatnonzero(self.node_type == code))
            entries.append((nodes[block.indices()[0]], block.indices()[1] + starts[name], block.values()))
        row, column, values = map(torch.cat, zip(*entries, strict=True))
        return sparse_rows(row, column, values, (len(self.node_type), sum(widths)))

    def notes(self, fitted: Fitted) -> list[str]:
        pairs = zip(self.type_names, self.parts, strict=True)
        return [f"{name}: {note}" for name, part in pairs for note in part.notes(fitted["types"][name])]


def raw_blocks(features: Features | None, count: int) -> list[tuple[np.ndarray, RawColumns]]:
    """The raw columns of each node type that has any, with the nodes that they belong to."""
    if not isinstance(features, TypedFeatures):
        raw = None if features is None else features.raw()
        return [(np.arange(count), raw)] if raw is not None and raw.names else []
    blocks = []
    for code, (kind, part) in enumerate(zip(features.type_names, features.parts, strict=True)):
        raw = part.raw()
        if raw is not None and raw.names:
            names = [f"{kind}: {name}" for name in raw.names]
            blocks.append((np.flatnonzero(features.node_type == code), raw._replace(names=names)))
    return blocks


def sparse_rows(row: Tensor, column: Tensor, values: Tensor, shape: tuple[int, int]) -> Tensor:
    return torch.sparse_coo_tensor(torch.stack([row, column]), values, shape, check_invariants=False).coalesce()
