"""What a probe returns."""

from typing import NamedTuple

import pandas as pd
from torch import Tensor


class Probed(NamedTuple):
    """The first metric is the one that a summary shows."""

    metrics: dict[str, float]
    table: pd.DataFrame


def relative_change(changed: Tensor, original: Tensor) -> float:
    return ((changed - original).float().norm() / original.float().norm().clamp(min=1e-30)).item()
