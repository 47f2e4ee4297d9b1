"""Reading the trials of a search from its journal, which holds an Optuna study for each cell."""

import functools
from dataclasses import dataclass
from typing import Any

import optuna
import pandas as pd
from optuna.storages import JournalStorage
from optuna.trial import FrozenTrial, TrialState

from gnnrun.store.folders import SearchFolder
from gnnrun.store.records import SearchRecord
from gnnrun.store.trials.cells import Cell, Point, cells_of
from gnnrun.store.trials.journal import Journal


@dataclass(frozen=True)
class Trial:
    """A trial that ran to an outcome.

    One that is cut off is done again under a new number of Optuna's, so its `user_attrs` say which `piece` of the
    cell's budget it is. They also hold its `setting`, its `idle` options, and its `metric` and `score` or its `error`.
    """

    cell: Cell
    stored: FrozenTrial

    @property
    def piece(self) -> int:
        return self.stored.user_attrs["piece"]

    @property
    def name(self) -> str:
        return trial_name(self.cell, self.piece)

    @property
    def state(self) -> str:
        """`complete`, `pruned` or `fail`."""
        return self.stored.state.name.lower()

    @property
    def point(self) -> Point:
        return self.cell.rounded(self.stored.params)

    @property
    def metric(self) -> str:
        """Such as `val accuracy`. Empty where there is no `score`."""
        return self.stored.user_attrs.get("metric", "")

    @property
    def score(self) -> float | None:
        """On validation. A pruned trial has the best that it had reached, except in format 1."""
        return self.stored.user_attrs.get("score")

    @property
    def merit(self) -> float:
        """The score of a trial that has one, turned so that higher is better."""
        assert self.stored.value is not None
        return self.stored.value

    @property
    def error(self) -> str:
        return self.stored.user_attrs.get("error", "")

    @property
    def seconds(self) -> float:
        duration = self.stored.duration
        return 0.0 if duration is None else duration.total_seconds()


class TrialLog:
    """Keep it, so that each entry of the journal is read once. Reading writes nothing."""

    def __init__(self, folder: SearchFolder, record: SearchRecord) -> None:
        self.folder = folder
        self.record = record
        self.cells = cells_of(record)

    @functools.cached_property
    def storage(self) -> JournalStorage:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        return JournalStorage(Journal(self.folder.path / "trials.log"))

    def stored(self, cell: Cell) -> list[FrozenTrial]:
        """All of a cell's trials, with those that are running or were cut off."""
        try:
            study_id = self.storage.get_study_id_from_name(study_name(cell))
        except KeyError:  # Its first trial has not started.
            return []
        return self.storage.get_all_trials(study_id, deepcopy=False)

    def ended(self, cell: Cell) -> dict[int, Trial]:
        """By their piece, and in that order."""
        trials = [Trial(cell, stored) for stored in self.stored(cell) if has_outcome(stored)]
        return {trial.piece: trial for trial in sorted(trials, key=lambda trial: trial.piece)}

    def all_ended(self) -> list[Trial]:
        return [trial for cell in self.cells for trial in self.ended(cell).values()]

    def best(self, cell: Cell) -> Trial | None:
        """Of equal ones, the first. None if no trial has succeeded."""
        complete = [trial for trial in self.ended(cell).values() if trial.state == "complete"]
        return max(complete, key=lambda trial: trial.merit, default=None)

    def table(self) -> pd.DataFrame:
        """The content of trials.csv."""
        rows = [
            {
                **trial.cell.values,
                "trial": trial.piece + 1,
                "state": trial.state,
                **trial.stored.params,
                "score": trial.score if trial.state == "complete" else None,
                "error": trial.error,
            }
            for trial in self.all_ended()
        ]
        return pd.DataFrame(rows)

    def __getstate__(self) -> dict[str, Any]:
        """Another process opens the journal for itself."""
        return {key: value for key, value in vars(self).items() if key != "storage"}


def study_name(cell: Cell) -> str:
    return "gnnrun" if cell.number == 0 else f"gnnrun-{cell.number}"


def trial_name(cell: Cell, piece: int) -> str:
    return f"{cell.label} trial {piece + 1}".lstrip()


def has_outcome(trial: FrozenTrial) -> bool:
    if trial.state == TrialState.FAIL:
        return "error" in trial.user_attrs  # Without one, it was only cut off.
    return trial.state.is_finished()
