"""Records made from arrays."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Features, Fitted, Links, Parts, RawColumns, require_same_form
from gnnrun.errors import InputError, counted

Scaling = Literal["none", "rows", "standard"]


@dataclass(frozen=True, eq=False)
class ArrayFeatures(Features):
    """Numbers [N, F], NaN for blank. `rows` scaling divides each row by its absolute sum; `standard` gives each
    column mean 0 and deviation 1 on the training rows, but leaves 0/1 columns alone so that they stay sparse."""

    values: np.ndarray
    scaling: Scaling = "standard"
    names: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def raw(self) -> RawColumns:
        width = self.values.shape[1]
        names = list(self.names) or [f"x{column}" for column in range(width)]
        return RawColumns(names, self.values, np.ones(width, dtype=bool))

    def without(self, names: list[str]) -> "ArrayFeatures":
        return replace(self, left_out=tuple(names))

    def fit(self, rows: np.ndarray) -> Fitted:
        if self.left_out:
            all_names = np.array(self.raw().names)
            kept = ~np.isin(all_names, self.left_out)
            others = ArrayFeatures(self.values[:, kept], self.scaling, tuple(all_names[kept].tolist()))
            return others.fit(rows) | {"kept": torch.from_numpy(kept)}
        train = self.values[rows]
        known = ~np.isnan(train)
        count = known.sum(0).clip(1)
        mean = np.nansum(train, 0, dtype=np.float64) / count
        centre, scale = np.zeros_like(mean), np.ones_like(mean)
        if self.scaling == "standard":
            scaled = ((train != 0) & (train != 1) & known).any(0)
            deviation = np.sqrt(np.nansum((train[:, scaled] - mean[scaled]) ** 2, 0) / count[scaled])
            centre[scaled] = mean[scaled]
            scale[scaled] = np.where(deviation > 1e-12 * np.abs(mean[scaled]), deviation, 1)
        arrays = {"fill": mean, "centre": centre, "scale": scale}
        return {"names": self.raw().names} | {key: torch.from_numpy(value) for key, value in arrays.items()}

    def transform(self, fitted: Fitted) -> Tensor:
        require_same_form(fitted, "fill")
        fill, centre, scale = (fitted[key].numpy() for key in ("fill", "centre", "scale"))
        width = len(fitted.get("kept", fill))
        if self.values.shape[1] != width:
            raise InputError(
                f"The model was trained on {counted(width, 'feature')}, and this data has {self.values.shape[1]}."
            )
        values = self.values[:, fitted["kept"].numpy()] if "kept" in fitted else self.values
        blank = np.isnan(values)
        values = np.where(blank, fill, values) if blank.any() else values
        if self.scaling == "standard":
            values = values - centre
            values /= scale
        elif self.scaling == "rows":
            values = values / np.abs(values).sum(1, keepdims=True).clip(1e-12)
        return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))

    def notes(self, fitted: Fitted) -> list[str]:
        blank = int(np.isnan(self.values).sum())
        return [f"Filled {counted(blank, 'blank cell')} with the training rows' mean."] if blank else []


def merge_links(links: Links, nodes: int) -> tuple[Links, np.ndarray, np.ndarray]:
    """Sort links and merge repeats, which get the mean of their weights.

    Also returns the first row of each merged link, and the merged link of each row.
    """
    index = links.index if links.directed else np.stack([links.index.min(0), links.index.max(0)])
    key = index[0] * nodes + index[1]
    if links.type is not None:
        key = key * len(links.type_names) + links.type
    _, first, merged = np.unique(key, return_index=True, return_inverse=True)
    weight = None if links.weight is None else np.bincount(merged, links.weight) / np.bincount(merged)
    return replace(links.take(first), index=index[:, first], weight=weight), first, merged


def links_from_edges(
    index: np.ndarray, nodes: int, weight: np.ndarray | None = None, attr: np.ndarray | None = None
) -> Links:
    """Links from PyG's form, in which an undirected graph lists every edge both ways."""
    links = merge_links(Links(index.astype(np.int64), directed=True, weight=weight, attr=attr), nodes)[0]
    mirror = links.take(np.lexsort(links.index))
    same_values = all(
        np.array_equal(getattr(links, name), getattr(mirror, name))
        for name in ("weight", "attr")
        if getattr(links, name) is not None
    )
    if not (same_values and np.array_equal(links.index, mirror.index[::-1])):
        return links
    return replace(links.take(links.index[0] <= links.index[1]), directed=False)


def parts_from_masks(train: np.ndarray, val: np.ndarray | None, test: np.ndarray) -> tuple[Parts, ...]:
    """One split for each column of the masks."""
    val = np.zeros_like(train) if val is None else val
    masks = np.broadcast_arrays(*(mask.reshape(len(mask), -1).astype(bool) for mask in (train, val, test)))
    if (np.sum(masks, axis=0) > 1).any():
        raise InputError("The train, validation and test masks overlap. Put each item in at most one of them.")
    return tuple(Parts(*(np.flatnonzero(mask[:, fold]) for mask in masks)) for fold in range(masks[0].shape[1]))


def ranges(starts: np.ndarray | int, counts: np.ndarray) -> np.ndarray:
    """The ranges `start .. start + count`, end to end."""
    return np.arange(counts.sum()) + (starts - counts.cumsum() + counts).repeat(counts)
