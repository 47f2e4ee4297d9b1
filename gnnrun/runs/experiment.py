"""The parts of one run, put together and ready to train."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from gnnrun.data.records import Record
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.models.encoder import Encoder
from gnnrun.runs.memory import Need
from gnnrun.runs.pretrained import Start
from gnnrun.store.config import Config
from gnnrun.store.user_code.code import UserCode
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tasks.exposure import Hashes
from gnnrun.tasks.objectives.deciding import Deciding
from gnnrun.tasks.task import Draws, Task
from gnnrun.training.devices import describe_device
from gnnrun.training.fit import trainable
from gnnrun.training.threads import threads_for
from gnnrun.training.trainer import Trainer

EDGE_OPTIONS = ("k", "metric", "directed", "radius", "threshold", "pairs", "shrinkage", "similarity")
"""Options of builders that change the edges and nothing else."""
REFITS = "The saved model is trained again on all labels. Scores and predictions.csv come from the first fit."
REFIT_KEEPS_DECISION = (
    "The refit has no validation part, so it keeps the first fit's calibration and threshold, which suit it only "
    "roughly."
)


@dataclass(frozen=True, kw_only=True)
class Experiment:
    config: Config
    task: Task
    encoder: Encoder
    trainer: Trainer
    model_options: dict[str, Any]
    """The root options that the encoder takes."""
    reads_features: bool
    """Whether the encoder is told how wide the features are, without which it cannot read them."""
    start: Start | None
    """What came from the run in `init_from`."""
    code: UserCode
    need: Need
    data_files: dict[str, str]
    """A hash of each file that the data set's options name."""
    trains_here: bool
    """If not, it is on the CPU only to be checked, and a cluster will train it."""

    @property
    def record(self) -> Record:
        return self.task.inputs.record

    @property
    def num_folds(self) -> int:
        return 1 if self.task.split is None else self.task.split.num_folds

    @property
    def modules(self) -> nn.Module:
        """All that trains. weights.pt is its `state_dict`."""
        return trainable(self.encoder, self.task)

    @property
    def refits(self) -> bool:
        """Whether a second fit follows. In a sweep, `refit=true` may be idle in some of the jobs."""
        return self.config.refit and "refit" not in self.unused_options()

    @property
    def notes(self) -> list[str]:
        notes = [*self.record.notes, *self.task.notes(), *self.trainer.notes(), *self.encoder.notes(self.task.graph)]
        if self.trainer.sampling is not None and self.encoder.capabilities.note_on_sampling:
            notes.append(self.encoder.capabilities.note_on_sampling)
        if self.config.dropout and self._lacks_dropout:
            notes.append(f"This model takes no dropout, so it trains without the {self.config.dropout} in the config.")
        if self.start is not None:
            notes.append(self.start.note)
        if self.task.split is not None:
            notes += self.task.split.notes
        if self.task.rival is not None:
            notes += self.task.rival.notes()
        if self.config.refit:
            reason = self.unused_options().get("refit")
            notes.append(REFITS if reason is None else f"There is no refit where {reason}.")
        objective = self.task.predictor.objective
        if self.refits and isinstance(objective, Deciding) and objective.decision.calibrates:
            notes.append(REFIT_KEEPS_DECISION)
        if self.config.device == "auto" and self.trains_here:
            notes.append(f"device=auto chose {describe_device(self.task.inputs.device)}.")
        return notes

    @functools.cached_property
    def warnings(self) -> list[str]:
        """What anybody who reads this run's scores must know."""
        of_split = () if self.task.split is None else self.task.split.warnings
        return [*of_split, *self.task.warnings(), *self.code.differences()]

    def drawing(self) -> Drawing | None:
        return self.task.drawing() if isinstance(self.task, Draws) else None

    def seen(self) -> Hashes:
        """What these weights have seen, in this run or in the one that it started from."""
        seen = dict(self.task.exposure().seen)
        if self.start is not None:
            for kind, hashes in self.start.seen.items():
                seen[kind] = np.concatenate([seen[kind], hashes]) if kind in seen else hashes
        return seen

    def unused_options(self) -> dict[str, str]:
        """Options that were accepted but have no effect here, each with the reason."""
        task = self.task
        unused = self.encoder.unused_options() | task.unused_options() | self.trainer.unused_options()
        if task.split is not None:
            unused |= task.split.unused_options
        if task.split is None or not task.split.was_drawn:
            unused["split_seed"] = "the split is not drawn at random"
        if self._lacks_dropout:
            unused["dropout"] = "this model takes none"
        if self.config.freeze:
            unused |= dict.fromkeys(("dropout", "model.input_dropout", "drop_edge"), "the encoder is frozen")
        if not task.graph.num_edges:
            need_edges = ("drop_edge", "aggregation", "normalization", "trainer.fanout")
            unused |= dict.fromkeys(need_edges, "the graph has no edges") | task.unused_options()
        if not self.encoder.capabilities.reads_edges and not task.capabilities.reads_edges:
            unused |= {f"graph.{key}": "this model reads no edges" for key in EDGE_OPTIONS}
        unused |= self._unused_transform()

        if not self.config.refit:  # refit=false is true of any run.
            unused.pop("refit", None)
        if task.predictor.uses_width:  # It sets the head's width, even where the encoder has no hidden layer.
            unused.pop("hidden", None)
        for option in ("split", "edge_split"):
            if self.config.dataset.options.get(option) == NO_COLUMN:  # Leaving the data without a split is its effect.
                unused.pop(f"dataset.{option}", None)
        return unused

    @property
    def _lacks_dropout(self) -> bool:
        return self.config.dropout is not None and "dropout" not in self.model_options

    def _unused_transform(self) -> dict[str, str]:
        task = self.task
        state = task.predictor.preprocessor.state
        if not task.inputs.pipeline.has_steps or not isinstance(state, NetworkState) or state.transformed is None:
            return {}
        changes = state.transformed.changes
        reads_edges = self.encoder.capabilities.reads_edges or task.capabilities.reads_edges
        if not changes:
            reason = "it leaves this data as it is"
        elif changes == ["edges"] and not reads_edges:
            reason = "it changes only the edges, and this model reads none"
        elif changes == ["features"] and not self.reads_features:
            reason = "it changes only the features, and this model reads none"
        else:
            return {}
        return {"transform.name" if "name" in self.config.transform.options else "transform": reason}

    @property
    def num_threads(self) -> int:
        trainer = self.trainer
        return threads_for(
            self.encoder, self.task.graph, self.task.inputs.width, trainer.threads, trainer.num_processes_here
        )

    def use_threads(self) -> None:
        torch.set_num_threads(self.num_threads)

    @torch.no_grad()
    def before_training(self) -> None:
        self.modules.eval()
        self.task.before_training(self.encoder)
