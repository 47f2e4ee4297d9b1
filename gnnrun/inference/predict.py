"""The tables of predictions and of embeddings, for `gnnrun predict` and `gnnrun.load` alike."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from gnnrun.errors import InputError, listing
from gnnrun.inference.new_data.applying import Applied
from gnnrun.inference.new_data.reader import Warn
from gnnrun.inference.reopening import DataGone, apply_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.store.predictions import load_embeddings, load_predictions
from gnnrun.tasks.predictors.predictor import Answers, Predictions, Query


class Computed:
    """What a model makes of some data. Each table is made only if it is asked for."""

    def __init__(self, applied: Applied, query: Query) -> None:
        if query.is_asked and not isinstance(applied.predictor, Answers):
            raise InputError("--pairs and --top are for links and ratings. Leave them out.")
        self.notes = list(applied.notes)
        self._applied = applied
        self._query = query
        self._predicted: Predictions | None = None

    @torch.no_grad()
    def predictions(self) -> pd.DataFrame:
        applied = self._applied
        query = self._query
        needs_few_rows = query.only_ids is not None and applied.is_new_data
        if isinstance(applied.predictor, Answers) and (query.is_asked or needs_few_rows):
            table = applied.predictor.answer(applied.model, applied.data, query)
            if "rank" in table and query.only_ids is not None:  # The predictor has refused any unknown id.
                self.notes += _note_on_missing_proposals(table, query.only_ids)
                return table.reset_index(drop=True)
        elif needs_few_rows:
            table = applied.predictor.table_for(applied.model, applied.data, query)
        else:
            table = self._predict().table
        return _wanted_rows(table, query)

    @torch.no_grad()
    def embeddings(self) -> pd.DataFrame:
        if self._applied.is_new_data and self._predicted is None:
            ids, embeddings = self._applied.embed()
        else:
            _, ids, embeddings = self._predict()
        return _wanted_rows(_embedding_table(ids, embeddings.detach().float().cpu().numpy()), self._query)

    def _predict(self) -> Predictions:
        if self._predicted is None:
            self._predicted = self._applied.predict()
        return self._predicted


class Stored:
    """The tables that a run saved, for when its files are gone."""

    notes = ()

    def __init__(self, saved: SavedRun, query: Query) -> None:
        self._saved = saved
        self._query = query

    def predictions(self) -> pd.DataFrame:
        return _wanted_rows(load_predictions(self._saved.folder, self._saved.result), self._query)

    def embeddings(self) -> pd.DataFrame:
        return _wanted_rows(_embedding_table(*load_embeddings(self._saved.folder, self._saved.result)), self._query)


def predict(saved: SavedRun, changes: dict[str, Any], query: Query, warn: Warn, tell: Warn) -> Computed | Stored:
    """The other arguments are those of `apply_run`."""
    try:
        return Computed(apply_run(saved, changes, warn, tell), query)
    except DataGone as gone:
        if query.is_asked:
            raise
        if saved.is_refitted:  # The saved tables are of the first fit, which is another model.
            raise InputError(*gone.args, "To predict on other files, name them with dataset.KEY=FILE.") from gone
        tell(
            f"{gone} These are the results that the run saved; to predict on other files, name them with "
            "dataset.KEY=FILE."
        )
        return Stored(saved, query)


def _wanted_rows(answer: pd.DataFrame, query: Query) -> pd.DataFrame:
    if query.only_ids is not None:
        column = _column_of_ids(answer)
        answer = answer.iloc[query.wanted_among(answer[column].to_numpy(), column)]
    return answer.reset_index(drop=True)


def _column_of_ids(answer: pd.DataFrame) -> str:
    """Proposals, which have a rank, belong to the node or user that they are for."""
    if "rank" not in answer:
        return "id"
    return "user" if "user" in answer else "source"


def _note_on_missing_proposals(proposals: pd.DataFrame, asked: tuple[str, ...]) -> list[str]:
    without = pd.Index(asked).difference(proposals[_column_of_ids(proposals)])
    return [f"There is nothing to propose for {listing(without, 5)}."] if len(without) else []


def _embedding_table(ids: np.ndarray, embeddings: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(embeddings, columns=[f"e{column}" for column in range(embeddings.shape[1])])
    table.insert(0, "id", ids)
    return table
