"""The transfer probe: do the same weights work on graphs of other sizes?

It assembles a run for each size, which is why it is not in `gnnrun.probes` with the others.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from gnnrun.errors import InputError
from gnnrun.options import Count
from gnnrun.probes.probed import Probed, score_on_test
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.store.config import Config
from gnnrun.tasks.inputs import Fitted
from gnnrun.tasks.predictors.state import PredictorState

USUAL_NUMBERS_OF_NODES = [100, 300, 1000, 3000, 10_000]
PREDICTED_COLUMNS = "^(prediction|p_|score)"


class Transferred(NamedTuple):
    """What the trained weights do on one graph."""

    num_nodes: int
    score: float
    predictions: pd.DataFrame
    """The predicted numbers, indexed by the items' ids."""


def check_transfer(experiment: Experiment) -> None:
    _resized_configs(experiment.config, sizes=None)


def transfer(experiment: Experiment, *, sizes: Annotated[list[Count], Field(min_length=1)] | None = None) -> Probed:
    """`sizes` are numbers of nodes or, for ratings, values of `graph.min_ratings`.

    The fitted features are kept, and the graph is fitted again.
    """
    assembler = Assembler(code=experiment.code)
    results = [_apply_weights(experiment, config, assembler) for config in _resized_configs(experiment.config, sizes)]
    largest = max(results, key=lambda result: result.num_nodes)
    table = pd.DataFrame(
        {
            "nodes": [result.num_nodes for result in results],
            "score": [result.score for result in results],
            "gap": [_gap(result.predictions, largest.predictions) for result in results],
        }
    )
    metrics = {"score_on_largest": largest.score}
    for column in ("score", "gap"):
        for num_nodes, value in zip(table["nodes"], table[column], strict=True):
            metrics[f"{column}_at_{num_nodes}"] = value
    return Probed(metrics, table.sort_values("nodes"))


def _resized_configs(config: Config, sizes: list[int] | None) -> list[Config]:
    """More items through a lower `graph.min_ratings`, or a fresh draw of a generated graph with more nodes."""
    if "min_ratings" in config.graph.options:
        if sizes is None:
            own = config.graph.options["min_ratings"]
            sizes = sorted({own, max(1, own // 3), max(1, own // 15)}, reverse=True)
        return [config.with_values({"graph.min_ratings": size}) for size in sizes]

    if "size" in config.dataset.options and "graph_seed" in config.dataset.options:
        if sizes is None:
            sizes = USUAL_NUMBERS_OF_NODES
        fresh_seed = config.dataset.options["graph_seed"] + 1
        return [config.with_values({"dataset.graph_seed": fresh_seed, "dataset.size": size}) for size in sizes]

    raise InputError(
        "The transfer probe needs data that comes in several sizes: ratings with graph=correlation, graphon or sbm."
    )


def _apply_weights(trained: Experiment, config: Config, assembler: Assembler) -> Transferred:
    state = PredictorState.of(trained.task.predictor, trained.task.shape)
    resized = assembler.assemble(config, Fitted(state.preprocessor, state.objective))
    try:
        resized.modules.load_state_dict(trained.modules.state_dict())
    except RuntimeError as error:
        raise InputError(
            "This model has weights for each node, so it cannot move to a graph of another size."
        ) from error
    resized.modules.eval()

    task = resized.task
    num_nodes = task.graph.num_nodes // task.graph.num_graphs
    score = score_on_test(task, resized.encoder)
    table = task.predict(resized.encoder).table.set_index("id")
    return Transferred(num_nodes, score, table.filter(regex=PREDICTED_COLUMNS).select_dtypes("number"))


def _gap(predictions: pd.DataFrame, on_largest: pd.DataFrame) -> float:
    """√mean((prediction − prediction on the largest graph)²), over the items that both graphs have."""
    if predictions.empty:
        return math.nan
    differences = predictions - on_largest.reindex(predictions.index)
    return float(np.sqrt(np.nanmean(differences.to_numpy() ** 2)))
