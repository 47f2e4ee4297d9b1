"""Features that give the label away: finding the copies to leave out, and warning of near copies."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.label_copies import copies_among, label_copies, refuse_types_that_copy
from gnnrun.data.records import Collection, Labels, Links, Network, RawColumns
from gnnrun.data.sensors import Scans, Series
from gnnrun.errors import listing
from gnnrun.graphs.batching.order import spread_sample

EXPLAINED = 0.99
MOST_ROWS = 20_000
MOST_CELLS = 5_000_000


def node_copies(network: Network, labels: Labels, train: np.ndarray) -> list[str]:
    if not network.drops_label_copies:
        return []
    refuse_types_that_copy(network.node_type, labels, train, "dataset.node_type")
    return copies_among(network.features, labels, train)


def graph_copies(collection: Collection, labels: Labels, train: np.ndarray) -> list[str]:
    """Columns of the node table that hold their graph's label."""
    if not collection.drops_label_copies:
        return []
    graph_of_node = np.arange(len(collection)).repeat(collection.sizes)
    nodes = np.flatnonzero(np.isin(graph_of_node, train))
    return copies_among(collection.network.features, labels.take(graph_of_node), nodes, len(train))


def sensor_copies(series: Series, train_rows: np.ndarray) -> list[str]:
    """The sensors with a channel that copies the label."""
    if not series.drops_label_copies or series.labels is None:
        return []
    names = [sensor for sensor in series.sensors for _ in series.channels]
    columns = _numbers(names, series.values.reshape(len(series), -1))
    return list(dict.fromkeys(label_copies(columns, series.labels, train_rows, are_readings=True)))


def access_point_copies(scans: Scans, labels: Labels, train: np.ndarray) -> list[str]:
    if not scans.drops_label_copies:
        return []
    return label_copies(_numbers(list(scans.sensors), scans.strength), labels, train, are_readings=True)


def weight_is_copy(network: Network, rows: Links, labels: Labels, train: np.ndarray) -> bool:
    """Whether a weight that the user did not ask for copies the edges' label."""
    if network.edge_rows is None or not network.edge_rows.drops_copied_weight or rows.weight is None:
        return False
    return bool(label_copies(_numbers(["weight"], rows.weight[:, None]), labels, train))


def _numbers(names: list[str], values: np.ndarray) -> RawColumns:
    return RawColumns(names, values, numeric=np.ones(len(names), dtype=bool))


def warn_of_copies(x: Tensor, names: list[str], labels: Labels, rows: np.ndarray) -> list[str]:
    """For each feature that the label all but determines on `rows`: a copy, a code for it, or an indicator.

    Any columns after those with `names` are encodings. They come from the edges, so they may well tell the label.
    """
    rows = spread_sample(rows, min(MOST_ROWS, 1 + MOST_CELLS // max(1, x.shape[1])))
    values = x.index_select(0, torch.from_numpy(rows).to(x.device)).to_dense()[:, : len(names)].cpu().double()
    centred = values - values.mean(0)
    total = centred.square().sum(0)
    is_explained = (total > 0) & (_explained_squares(centred, labels.take(rows)) >= EXPLAINED * total)
    suspects = is_explained.nonzero().squeeze(1)
    values = values[:, suspects]
    # A rare word may match a rare class by chance.
    varies = (values != values.median(0).values).sum(0) >= min(5, len(rows) // 4)
    copies = [names[column] for column in suspects[varies].tolist()]
    if not copies:
        return []
    return [
        f"The feature {listing(map(repr, copies), 6)} copies the label, or nearly. Unless it is known before the "
        "label is, scores are too good: leave it out."
    ]


def _explained_squares(centred: Tensor, labels: Labels) -> Tensor:
    """[columns]: how much of each column's sum of squares the class means explain, or else the best single target."""
    truth = torch.from_numpy(labels.values)
    if labels.classes is None:
        truth = (truth - truth.nanmean(0)).nan_to_num()
        return ((truth / truth.norm(dim=0)).T @ centred).square().amax(0)
    sums = centred.new_zeros(len(labels.classes), centred.shape[1]).index_add(0, truth, centred)
    sizes = torch.bincount(truth, minlength=len(sums)).clamp(min=1)
    return (sums.square() / sizes[:, None]).sum(0)
