"""Features, links and splits from plain arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.features.states import ArrayState, FeatureState, as_form
from gnnrun.data.large import release_pages, stretches
from gnnrun.data.records import PARTS, Links, Parts
from gnnrun.errors import InputError, counted

Scaling = Literal["none", "rows", "standard"]


@dataclass(frozen=True, eq=False)
class ArrayFeatures(Features):
    """Numbers [num_items, num_columns], with NaN for a blank, which gets the training rows' mean.

    `standard` scaling gives each column mean 0 and deviation 1 on the training rows, but leaves columns of 0 and 1
    alone, so that they stay sparse. `rows` scaling divides each row by its absolute sum.
    """

    values: np.ndarray
    scaling: Scaling = "standard"
    names: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()

    def raw(self) -> RawColumns:
        names = self._column_names()
        return RawColumns(names, self.values, numeric=np.ones(len(names), dtype=bool))

    def without(self, names: list[str]) -> "ArrayFeatures":
        return replace(self, left_out=tuple(names))

    def fit(self, rows: np.ndarray) -> ArrayState:
        if self.left_out:
            return self._fit_the_others(rows)
        count = np.zeros(self.values.shape[1], dtype=np.int64)
        total = np.zeros(len(count))
        scaled = np.zeros(len(count), dtype=bool)
        for train in self._in_stretches(rows):
            is_known = ~np.isnan(train)
            count += is_known.sum(0)
            total += np.nansum(train, 0, dtype=np.float64)
            scaled |= ((train != 0) & (train != 1) & is_known).any(0)
        count = count.clip(1)
        mean = total / count

        centre = np.zeros_like(mean)
        scale = np.ones_like(mean)
        if self.scaling == "standard":
            squares = sum(np.nansum((train[:, scaled] - mean[scaled]) ** 2, 0) for train in self._in_stretches(rows))
            deviation = np.sqrt(squares / count[scaled])
            varies = deviation > 1e-12 * np.abs(mean[scaled])
            centre[scaled] = mean[scaled]
            scale[scaled] = np.where(varies, deviation, 1)
        return ArrayState(
            names=self._column_names(),
            fill=torch.from_numpy(mean),
            centre=torch.from_numpy(centre),
            scale=torch.from_numpy(scale),
        )

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, ArrayState)
        values = self._kept_columns(state)
        if self.scaling == "none" and values.dtype == np.float32 and not self._count_blanks():
            return torch.from_numpy(np.ascontiguousarray(values))  # A mapped file stays mapped.
        out = np.empty(values.shape, dtype=np.float32)
        for rows in stretches(*values.shape):
            out[rows] = self._scaled(values[rows], state)
            release_pages(values)
        return torch.from_numpy(out)

    def notes(self, state: FeatureState) -> list[str]:
        num_blanks = self._count_blanks()
        if not num_blanks:
            return []
        return [f"Filled {counted(num_blanks, 'blank cell')} with the training rows' mean."]

    def _in_stretches(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        return (self.values[rows[stretch]] for stretch in stretches(len(rows), self.values.shape[1]))

    def _count_blanks(self) -> int:
        count = 0
        for rows in stretches(*self.values.shape):
            count += int(np.count_nonzero(np.isnan(self.values[rows])))
            release_pages(self.values)
        return count

    def _scaled(self, values: np.ndarray, state: ArrayState) -> np.ndarray:
        is_blank = np.isnan(values)
        if is_blank.any():
            values = np.where(is_blank, state.fill.numpy(), values)
        if self.scaling == "standard":
            values = values - state.centre.numpy()
            values /= state.scale.numpy()
        elif self.scaling == "rows":
            values = divided_by_row_sums(values)
        return values

    def _column_names(self) -> list[str]:
        if self.names:
            return list(self.names)
        return [f"x{column}" for column in range(self.values.shape[1])]

    def _fit_the_others(self, rows: np.ndarray) -> ArrayState:
        names = np.array(self._column_names())
        kept = ~np.isin(names, self.left_out)
        others = ArrayFeatures(self.values[:, kept], self.scaling, tuple(names[kept].tolist()))
        return replace(others.fit(rows), kept=torch.from_numpy(kept))

    def _kept_columns(self, state: ArrayState) -> np.ndarray:
        trained_width = len(state.fill if state.kept is None else state.kept)
        width = self.values.shape[1]
        if width != trained_width:
            raise InputError(
                f"The model was trained on {counted(trained_width, 'feature')}, and this data has {width}."
            )
        return self.values if state.kept is None else self.values[:, state.kept.numpy()]


def divided_by_row_sums(values: np.ndarray) -> np.ndarray:
    return values / np.abs(values).sum(1, keepdims=True).clip(1e-12)


def merge_links(links: Links, num_nodes: int) -> tuple[Links, np.ndarray, np.ndarray]:
    """Sorts links and merges repeats, which get the mean of their weights.

    Also returns the first row of each merged link, and the merged link of each row.
    """
    index = links.index
    if not links.directed:
        index = np.stack([index.min(0), index.max(0)])
    keys = index[0] * num_nodes + index[1]
    if links.type is not None:
        keys = keys * len(links.type_names) + links.type
    _, first_rows, link_of_row = np.unique(keys, return_index=True, return_inverse=True)

    weight = None
    if links.weight is not None:
        weight = np.bincount(link_of_row, links.weight) / np.bincount(link_of_row)
    merged = replace(links.take(first_rows), index=index[:, first_rows], weight=weight)
    return merged, first_rows, link_of_row


def links_from_edges(
    index: np.ndarray, num_nodes: int, weight: np.ndarray | None = None, attr: np.ndarray | None = None
) -> Links:
    """Links from PyG's form, in which an undirected graph lists every edge both ways."""
    edges = Links(index.astype(np.int64), directed=True, weight=weight, attr=attr)
    edges, _, _ = merge_links(edges, num_nodes)
    if not _is_symmetric(edges):
        return edges
    one_direction = edges.take(edges.index[0] <= edges.index[1])
    return replace(one_direction, directed=False)


def _is_symmetric(edges: Links) -> bool:
    """Whether each of these sorted edges has a mirror with the same weight and features."""
    mirrors = edges.take(np.lexsort(edges.index))
    pairs = [(edges.index, mirrors.index[::-1]), (edges.weight, mirrors.weight), (edges.attr, mirrors.attr)]
    return all(own is None or mirrored is None or np.array_equal(own, mirrored) for own, mirrored in pairs)


def parts_from_masks(train: np.ndarray, val: np.ndarray | None, test: np.ndarray) -> tuple[Parts, ...]:
    """One split for each column of the masks."""
    if val is None:
        val = np.zeros_like(train)
    columns = [mask.reshape(len(mask), -1).astype(bool) for mask in (train, val, test)]
    masks = np.stack(np.broadcast_arrays(*columns))  # [3, num_items, num_splits]
    overlaps = np.argwhere(masks.sum(0) > 1)
    if len(overlaps):
        item, split = overlaps[0]
        first, second = (PARTS[part] for part in np.flatnonzero(masks[:, item, split])[:2])
        of_split = f" in split {split}" if masks.shape[2] > 1 else ""
        raise InputError(
            f"The masks overlap: row {item} is in both {first} and {second}{of_split}. Keep each item in one part."
        )
    return tuple(Parts(*map(np.flatnonzero, masks[:, :, split])) for split in range(masks.shape[2]))


def ranges(starts: np.ndarray | int, counts: np.ndarray) -> np.ndarray:
    """The ranges `start .. start + count`, end to end."""
    places = counts.cumsum() - counts
    return np.arange(counts.sum()) + (starts - places).repeat(counts)
