"""preprocessing.pt: all that a finished run knows beside its weights."""

from dataclasses import dataclass
from typing import Any

import torch

from gnnrun.store.config import Config
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.task_state import upgrade_fitted
from gnnrun.tasks.exposure import Hashes
from gnnrun.tasks.predictors.state import PredictorState


@dataclass(frozen=True, eq=False)
class Preprocessing:
    fitted: PredictorState
    inferred_options: dict[str, Any]
    """The data set's options that reading worked out for itself. New files are read with them."""
    seen: Hashes
    """What the weights have seen, in this run or in one that it started from."""

    def save(self, run: RunFolder) -> None:
        seen = {kind: torch.from_numpy(hashes) for kind, hashes in self.seen.items()}
        run.save("preprocessing", {"fitted": self.fitted.state_dict(), "dataset": self.inferred_options, "seen": seen})

    @classmethod
    def load(cls, run: RunFolder, config: Config) -> "Preprocessing":
        """`config` is the run's own."""
        saved = run.load("preprocessing")
        run.whole_file("preprocessing.pt", run.result())  # torch loads a tensor with altered bytes without complaint.
        try:
            fitted = PredictorState.from_state_dict(upgrade_fitted(saved["fitted"], config))
            seen = {kind: hashes.numpy() for kind, hashes in saved["seen"].items()}
            return cls(fitted, dict(saved["dataset"]), seen)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
            raise Damaged(f"{run.path / 'preprocessing.pt'} is damaged. {run.remedy}") from error
