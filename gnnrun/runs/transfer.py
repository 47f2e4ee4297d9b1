"""The transfer probe: the same weights on larger graphs. It assembles those, so it lives above the other probes."""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from gnnrun.errors import InputError
from gnnrun.options import Count
from gnnrun.probes.probed import Probed
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.store.config import Config
from gnnrun.tasks.inputs import Fitted
from gnnrun.tasks.predictors.state import PredictorState

NODES = [100, 300, 1000, 3000, 10_000]


def larger_configs(config: Config, values: list[int] | None = None) -> list[Config]:
    """More items through a lower `graph.min_ratings`, or a fresh draw of a generated graph with more nodes."""
    if "min_ratings" in config.graph.options:
        own = config.graph.options["min_ratings"]
        values = values or sorted({own, max(1, own // 3), max(1, own // 15)}, reverse=True)
        return [config.with_values({"graph.min_ratings": value}) for value in values]
    if {"size", "graph_seed"} <= set(config.dataset.options):
        fresh = config.with_values({"dataset.graph_seed": config.dataset.options["graph_seed"] + 1})
        return [fresh.with_values({"dataset.size": value}) for value in values or NODES]
    raise InputError(
        "The transfer probe needs data that comes in several sizes: ratings with graph=correlation, graphon or sbm."
    )


def transfer(experiment: Experiment, *, sizes: Annotated[list[Count], Field(min_length=1)] | None = None) -> Probed:
    """`sizes` are numbers of nodes or, for ratings, values of `graph.min_ratings`. Fitted features are kept, and the
    graph is fitted again. `gap` is the RMS difference from the predictions on the largest graph, over the shared
    items."""
    state = PredictorState.of(experiment.task.predictor, experiment.task.shape)
    features = Fitted(state.preprocessor, state.objective)
    assembler, metric = Assembler(code=experiment.code), f"test/{experiment.task.scoring.shown[0]}"
    rows, predictions = [], []
    for config in larger_configs(experiment.config, sizes):
        other = assembler.assemble(config, features)
        try:
            other.modules.load_state_dict(experiment.modules.state_dict())
        except RuntimeError as error:
            raise InputError(
                "This model has weights for each node, so it cannot move to a graph of another size."
            ) from error
        other.modules.eval()
        graph = other.task.graph
        rows.append(
            {
                "nodes": graph.num_nodes // graph.num_graphs,
                "score": other.task.evaluate(other.encoder, ["test"])[metric],
            }
        )
        table = other.task.predict(other.encoder).table.set_index("id")
        predictions.append(table.filter(regex="^(prediction|p_|score)").select_dtypes("number"))
        del other, graph
    largest = int(np.argmax([row["nodes"] for row in rows]))
    for row, found in zip(rows, predictions, strict=True):
        row["gap"] = (
            float(np.sqrt(np.nanmean((found - predictions[largest].reindex(found.index)).to_numpy() ** 2)))
            if found.size
            else np.nan
        )
    table = pd.DataFrame(rows).sort_values("nodes")
    metrics = {"score_on_largest": rows[largest]["score"]}
    return Probed(
        metrics | {f"{name}_at_{row['nodes']}": row[name] for name in ("score", "gap") for row in rows}, table
    )
