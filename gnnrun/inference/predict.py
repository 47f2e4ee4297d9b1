"""`gnnrun predict`: a saved run's predictions and embeddings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

from gnnrun.errors import InputError
from gnnrun.inference.reopening import Applied, DataGone, apply_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import load_embeddings, load_predictions
from gnnrun.tasks.predictors.predictor import Answers, Query


def predict(
    run: RunFolder, changes: dict[str, Any], query: Query, trust: bool, note: Callable[[str], None]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """If the run's own files are gone, the tables are those that it saved."""
    saved = SavedRun(run, trust)
    try:
        applied = apply_run(saved, changes, note)
    except DataGone as gone:
        if any(query):
            raise
        table = load_predictions(run, saved.result)
        embeddings = _embedding_table(*load_embeddings(run, saved.result))
        note(
            f"{gone} These are the results that the run saved; to predict on other files, name them with "
            "dataset.KEY=FILE."
        )
        return table, embeddings

    for line in applied.notes:
        note(line)
    with torch.no_grad():
        predictions = applied.predict()
        table = _answer(applied, query) if any(query) else predictions.table
    return table, _embedding_table(predictions.ids, predictions.embeddings.detach().float().cpu().numpy())


def _answer(applied: Applied, query: Query) -> pd.DataFrame:
    if not isinstance(applied.predictor, Answers):
        raise InputError("--pairs and --top are for links and ratings. Leave them out.")
    return applied.predictor.answer(applied.model, applied.data, query)


def _embedding_table(ids: np.ndarray, embeddings: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(embeddings, columns=[f"e{column}" for column in range(embeddings.shape[1])])
    table.insert(0, "id", ids)
    return table
