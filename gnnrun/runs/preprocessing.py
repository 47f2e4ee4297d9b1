"""preprocessing.pt: all that a finished run knows beside its weights."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from gnnrun.store.config import Config
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.task_state import upgrade_fitted
from gnnrun.tasks.exposure import Hashes
from gnnrun.tasks.predictors.state import PredictorState


class ModelFiles(NamedTuple):
    """The names, without `.pt`, of the two files that a model is saved in."""

    weights: str
    preprocessing: str


SAVED_MODEL = ModelFiles("weights", "preprocessing")
FIRST_FIT = ModelFiles("first_fit_weights", "first_fit_preprocessing")
"""A run that refits also keeps the model that was scored, since only that can be probed on a test part."""


@dataclass(frozen=True, eq=False)
class Preprocessing:
    fitted: PredictorState
    inferred_options: dict[str, Any]
    """The data set's options that reading worked out for itself. New files are read with them."""
    seen: Hashes
    """What the weights have seen, in this run or in one that it started from."""

    def save(self, run: RunFolder, files: ModelFiles = SAVED_MODEL) -> None:
        seen = {kind: torch.from_numpy(hashes) for kind, hashes in self.seen.items()}
        content = {"fitted": self.fitted.state_dict(), "dataset": self.inferred_options, "seen": seen}
        run.save(files.preprocessing, content)

    @classmethod
    def load(cls, run: RunFolder, config: Config, files: ModelFiles = SAVED_MODEL) -> "Preprocessing":
        """`config` is the run's own."""
        saved = run.load(files.preprocessing)
        # torch loads a tensor with altered bytes without complaint.
        path = run.whole_file(f"{files.preprocessing}.pt", run.result())
        try:
            fitted = PredictorState.from_state_dict(upgrade_fitted(saved["fitted"], config))
            seen = {kind: hashes.numpy() for kind, hashes in saved["seen"].items()}
            return cls(fitted, dict(saved["dataset"]), seen)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise Damaged(f"{path} is damaged. {run.remedy}") from error
