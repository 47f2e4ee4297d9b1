"""Applying a saved run."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from gnnrun.inference.saved import DataGone, reopen
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import load_embeddings, load_predictions
from gnnrun.tasks.task import Query


def predict(
    run: RunFolder, changes: dict[str, Any], query: Query, trust: bool, note: Callable[[str], None]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Predictions and embeddings. If the run's own files are gone, they are the ones that it saved."""
    try:
        experiment = reopen(run, changes, trust, note)
    except DataGone as gone:
        if any(query):
            raise
        result = run.result()
        tables = load_predictions(run, result), _embedding_table(*load_embeddings(run, result))
        note(
            f"{gone} These are the results that the run saved; to predict on other files, name them with "
            "dataset.KEY=FILE."
        )
        return tables
    if experiment.task.inputs.split is None:
        for line in experiment.notes:
            note(line)
    with torch.no_grad():
        table, ids, rows = experiment.task.predict(experiment.encoder)
        table = experiment.task.answer(experiment.encoder, query) if any(query) else table
    return table, _embedding_table(ids, rows.detach().float().cpu().numpy())


def _embedding_table(ids: Any, rows: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[f"e{column}" for column in range(rows.shape[1])])
    table.insert(0, "id", ids)
    return table
