"""The stability probe: how far do the output and the test score move when the graph is deformed?"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

import pandas as pd
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.options import Share
from gnnrun.probes.deformations import dilate, perturb, rewire
from gnnrun.probes.probed import Probed, Trained, relative_change, score_on_test
from gnnrun.probes.reachability import require_messages
from gnnrun.tasks.task import Reestimates, Task

Deformation = Callable[[Graph], Graph]
USUAL_SIZES = [0.01, 0.02, 0.05, 0.1, 0.2, 0.4]


class Response(NamedTuple):
    """A row of stability.csv."""

    deformation: str
    size: float
    output_change: float
    """‖f(deformed graph) − f(graph)‖ / ‖f(graph)‖, for the encoder f."""
    score: float
    score_change: float
    """Relative to the score on the graph as it is, unless that is 0."""


class Deformed(Encoder):
    """Lets a task score its encoder on deformed graphs without knowing of it."""

    def __init__(self, encoder: Encoder, deformation: Deformation) -> None:
        super().__init__()
        self.encoder = encoder
        self.deformation = deformation
        # Batches of signals on one graph share their edges, which are then deformed only once.
        self._last_edge_index: Tensor | None = None
        self._last_deformed: Graph | None = None

    def forward(self, graph: Graph) -> Encoding:
        if self._last_deformed is None or graph.edge_index is not self._last_edge_index:
            self._last_edge_index = graph.edge_index
            self._last_deformed = self.deformation(graph)
        return self.encoder(self._last_deformed.with_features(graph.x))


def check_stability(trained: Trained) -> None:
    require_messages("stability", trained.task.graph, trained.encoder)


def stability(trained: Trained, *, sizes: Annotated[list[Share], Field(min_length=1)] | None = None) -> Probed:
    """Applies every deformation at each of `sizes`. The metrics say how steeply the output moves under each."""
    task = trained.task
    original = trained.encoder(task.graph).output
    original_score = score_on_test(task, trained.encoder)
    score_unit = 1 if original_score == 0 else abs(original_score)

    responses = []
    for size in USUAL_SIZES if sizes is None else sizes:
        for name, deformation in _deformations(task, size).items():
            deformed = Deformed(trained.encoder, deformation)
            score = score_on_test(task, deformed)
            output_change = relative_change(deformed(task.graph).output, original)
            score_change = (score - original_score) / score_unit
            responses.append(Response(name, size, output_change, score, score_change))
    table = pd.DataFrame(responses)
    return Probed(_slopes(table), table)


def _deformations(task: Task, size: float) -> dict[str, Deformation]:
    deformations: dict[str, Deformation] = {
        "dilation": partial(dilate, size=size),
        "relative": partial(perturb, size=size),
        "rewiring": partial(rewire, size=size),
    }
    # A graph that was estimated from data is estimated again without a share of that data.
    reestimated = task.reestimated(1 - size) if isinstance(task, Reestimates) else None
    if reestimated is not None:
        deformations["less data"] = reestimated
    return deformations


def _slopes(table: pd.DataFrame) -> dict[str, float]:
    """For each deformation, the mean of output_change / size over the smaller half of the sizes."""
    small = table[table["size"] <= table["size"].median()]
    ratios = small["output_change"] / small["size"]
    slopes = ratios.groupby(small["deformation"], sort=False).mean()
    return {f"{name.replace(' ', '_')}_slope": slope for name, slope in slopes.items()}
