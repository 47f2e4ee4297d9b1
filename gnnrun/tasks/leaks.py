"""Warning of features that may give the label away: copies that were asked for, and near copies."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Labels
from gnnrun.errors import listing
from gnnrun.tasks.items import spread_sample

EXPLAINED = 0.99
MOST_ROWS, MOST_CELLS = 20_000, 5_000_000


def copied_labels(x: Tensor, names: list[str], labels: Labels, rows: np.ndarray) -> list[str]:
    """Warn of each feature that the label all but determines on `rows`: a copy, a code for it, or an indicator."""
    rows = spread_sample(rows, min(MOST_ROWS, 1 + MOST_CELLS // max(1, x.shape[1])))
    values = x.index_select(0, torch.from_numpy(rows).to(x.device)).to_dense().cpu().double()
    names = [*names, *map(str, range(len(names), x.shape[1]))]
    varied = (values != values.median(0).values).sum(0) >= min(5, len(rows) // 4)  # A rare word may match a rare class.
    values = values - values.mean(0)
    truth = torch.from_numpy(labels.values[rows])
    if labels.classes is None:
        truth = (truth - truth.nanmean(0)).nan_to_num()
        explained = ((truth / truth.norm(dim=0)).T @ values).square().amax(0)
    else:
        sums = values.new_zeros(len(labels.classes), values.shape[1]).index_add(0, truth, values)
        explained = (sums.square() / torch.bincount(truth, minlength=len(sums)).clamp(min=1)[:, None]).sum(0)
    total = values.square().sum(0)
    copies = (varied & (total > 0) & (explained >= EXPLAINED * total)).nonzero().squeeze(1).tolist()
    if not copies:
        return []
    return [
        f"The feature {listing((repr(names[column]) for column in copies), 6)} copies the label, or nearly. Unless it "
        "is known before the label is, scores are too good: leave it out."
    ]
