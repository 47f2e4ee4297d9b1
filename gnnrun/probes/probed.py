"""The contract that the optional probes keep.

A probe is a function `probe(trained, *, options) -> Probed`. Its keyword arguments are the options of `gnnrun probe`,
and values are checked against their annotations. It is called in eval mode and without gradients, and must leave the
weights as they are. `gnnrun.runs.probing.by_name` lists the probes.
"""

from typing import NamedTuple, Protocol

import pandas as pd
from torch import Tensor

from gnnrun.models.encoder import Encoder
from gnnrun.tasks.task import Task


class Trained(Protocol):
    """What a probe is given. An `Experiment` is one."""

    @property
    def task(self) -> Task: ...

    @property
    def encoder(self) -> Encoder: ...


class Probed(NamedTuple):
    """What a probe found."""

    metrics: dict[str, float]
    """The first is the one that a summary shows."""
    table: pd.DataFrame
    """Saved under the probe's name, and drawn from there."""


def relative_change(changed: Tensor, original: Tensor) -> float:
    """‖changed − original‖ / ‖original‖, over all entries."""
    change = (changed - original).float().norm()
    size = original.float().norm().clamp(min=1e-30)
    return (change / size).item()


def score_on_test(task: Task, encoder: Encoder) -> float:
    """The score that runs are compared on, such as the test accuracy."""
    return task.evaluate(encoder, ["test"])[f"test/{task.scoring.shown[0]}"]
