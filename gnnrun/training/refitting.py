"""Training with nothing held out, for a number of epochs that an earlier fit has chosen."""

import math
import time
from collections.abc import Iterator

from gnnrun.errors import TrainingError
from gnnrun.models.encoder import Encoder
from gnnrun.processes.team import ALONE, Team
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import Task
from gnnrun.training.fit import Fit
from gnnrun.training.trainer import Trainer


class Refitting(Fit):
    """`trainer` is the earlier fit's. Its schedule is cut off and not squeezed, so each epoch keeps its rate."""

    def __init__(self, trainer: Trainer, task: Task, encoder: Encoder, num_epochs: int, team: Team = ALONE) -> None:
        super().__init__(trainer, task, encoder, team)
        self.num_epochs = num_epochs

    def epochs(self) -> Iterator[Metrics]:
        """Trains, yielding each epoch's row of the history. The model keeps its last weights."""
        self._hand_state_to_team()
        while len(self.history) < self.num_epochs:
            started = time.perf_counter()
            row = {"epoch": len(self.history) + 1, "train/loss": self._train_once()}
            if not math.isfinite(row["train/loss"]):
                raise _diverged(row["epoch"])
            self.history.append(row)
            self.seconds += time.perf_counter() - started
            yield row
        # No validation follows the last step, which could have spoilt the weights unnoticed.
        if not all(parameter.isfinite().all() for parameter in self.modules.parameters()):
            raise _diverged(self.num_epochs)
        self.modules.eval()


def _diverged(epoch: float) -> TrainingError:
    return TrainingError(f"The refit diverged at epoch {epoch}. Try a lower lr, trainer.clip=1, or a normalisation.")
