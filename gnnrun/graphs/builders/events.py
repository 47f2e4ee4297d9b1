"""Builders for event logs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrun.data.records import Links
from gnnrun.data.sensors import DAY
from gnnrun.graphs.batching.shared import strongest
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.options import Count


class EventChain(GraphChoice):
    """GNN-XAR: a node for each event, joined to the next event and to its own sensor's next event."""


@dataclass(kw_only=True)
class Behaviour(GraphChoice):
    """Know Thy Neighbors: a node for each sensor, joined to the `k` that behave most like it in training."""

    k: Count = 5

    def links(self, sensor: np.ndarray, time: np.ndarray, number: np.ndarray, count: int) -> Links:
        """Cosine similarity of activation frequency, typical wait, daily rhythm and range of values, each
        standardised."""
        rows = pd.DataFrame({"time": time, "number": number}).groupby(sensor)
        waits = np.log1p(rows["time"].diff().abs()).groupby(sensor)
        hours = np.zeros((count, 12))
        np.add.at(hours, (sensor, (time % DAY // 7200).astype(int)), 1)
        plain = [
            np.log(rows.size()),
            waits.median(),
            waits.std(),
            np.log1p(rows["number"].max() - rows["number"].min()),
        ]
        traits = np.nan_to_num(np.column_stack([*plain, hours / hours.sum(1, keepdims=True)]))
        traits = (
            (traits - traits.mean(0)) / traits.std(0).clip(1e-9) * np.append(np.ones(len(plain)), np.full(12, 12**-0.5))
        )
        traits /= np.linalg.norm(traits, axis=1, keepdims=True).clip(1e-9)
        return strongest((1 + traits @ traits.T) / 2, self.k, None)
