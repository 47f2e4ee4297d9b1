"""`init_from`: starting from the encoder of an earlier run."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import bdtrc

from gnnrun.errors import InputError, counted, listing
from gnnrun.models.encoder import Encoder
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.weights import upgrade_weights
from gnnrun.store.spelling import IN_SWEEP, spell
from gnnrun.tasks.task import Task

SPLITTING = ("seed", "dataset.split", "dataset.edge_split", "dataset.row_order", "dataset.class_order")
NOTABLE_OVERLAP = 0.01
"""Two data sets may share a few items, as two sets of molecules share benzene."""


class Pretrained:
    def __init__(self, config: Config) -> None:
        assert config.init_from is not None
        self.run = RunFolder(Path(config.init_from))
        if not self.run.exists or self.run.result().status != "finished":
            raise InputError(f"init_from={self.run.path} is not a finished run. Give a folder inside outputs/runs.")
        self.result, self.config = self.run.result(), config
        require_same_encoder(self.result.config, config)
        self.saved = self.run.load("preprocessing")
        self.has_seen = {kind: hashes.numpy() for kind, hashes in self.saved["seen"].items()}

    @property
    def fitted(self) -> dict[str, Any]:
        """The encoder must get its features as it learned them."""
        return {"features": self.saved["fitted"]["features"]}

    def load_into(self, encoder: Encoder, task: Task, freeze: bool) -> list[str]:
        """Refuses a run that saw what this task holds out. An output layer of another width starts afresh."""
        if not self._ids_mean_the_same(task):
            self.has_seen = {kind: hashes for kind, hashes in self.has_seen.items() if kind.endswith("contents")}
        self._refuse_leaks(task)
        own = encoder.state_dict()
        saved = upgrade_weights(self.run.load("weights"), {f"encoder.{name}" for name in own})
        fitting = {
            name: saved[f"encoder.{name}"]
            for name, weights in own.items()
            if getattr(saved.get(f"encoder.{name}"), "shape", None) == weights.shape
        }
        if not fitting:
            raise InputError(
                "No weights of the run in init_from fit this model. Pre-train with task=contrast or task=reconstruct."
            )
        encoder.load_state_dict(fitting, strict=False)
        for name, parameter in encoder.named_parameters():
            parameter.requires_grad_(not (freeze and name in fitting))
        note = "The encoder starts from an earlier run" + (", and is frozen" if freeze else "")
        if len(fitting) < len(own):
            note += f"; {counted(len(own) - len(fitting), 'tensor')} of another shape start afresh"
        return [f"{note}."]

    def seen(self) -> dict[str, np.ndarray]:
        return self.has_seen

    def _ids_mean_the_same(self, task: Task) -> bool:
        """Node 7 of one file is not node 7 of another, unless the data is the same or most edges are."""
        if self.result.data_fingerprint == task.inputs.record.fingerprint:
            return True
        if not any(kind.endswith("contents") for kind in self.has_seen):  # Ids are all that the run has kept.
            return self.result.config.dataset.choice == self.config.dataset.choice
        theirs, ours = (seen.get("edges", np.empty(0)) for seen in (self.has_seen, task.seen()))
        return len(np.intersect1d(theirs, ours)) > 0.5 * min(len(theirs), len(ours))

    def _refuse_leaks(self, task: Task) -> None:
        copies = [name for name in task.label_copies if name not in self.fitted["features"].get("copies", [])]
        if copies:
            raise InputError(
                f"The run in init_from reads {listing(copies, 6)}, which copies this run's label. Pre-train without "
                "it, or add dataset.label_copies=keep."
            )
        own = task.not_held_out()
        for kind, held_out in task.held_out().items():
            if kind not in self.has_seen:
                continue
            # What this run trains on itself is a repeat, which its split answers for.
            count = int((np.isin(held_out, self.has_seen[kind]) & ~np.isin(held_out, own[kind])).sum())
            if kind.endswith("contents") and _could_be_chance(
                count, len(held_out), own[kind], len(self.has_seen[kind])
            ):
                continue
            if count:
                noun, fix = "label", f"Use the same split and seed{self._its_split()}"
                if kind.startswith("edge"):
                    noun, fix = "edge", f"{fix}, and pre-train with task.hold_out=links or split.inductive=true"
                raise InputError(
                    f"The run in init_from saw {counted(count, noun)} that this run holds out, so its scores would "
                    f"leak. {fix}."
                )

    def _its_split(self) -> str:
        """The options in which the earlier run's split differs. It may have had another release's defaults."""
        theirs, ours = self.result.config.flatten(), self.config.flatten()
        keys = [key for key in theirs if key.startswith("split") or key in SPLITTING]
        different = {key: theirs[key] for key in keys if key in ours and ours[key] != theirs[key] and "._" not in key}
        return f" ({spell(different)})" if different else ""


def _could_be_chance(count: int, held_out: int, own: np.ndarray, seen: int) -> bool:
    """Whether `count` of the `held_out` items could equal one of the `seen` ones without being that item.

    Different items can hold the same values. How often they do shows among this run's `own` items.
    """
    if count < NOTABLE_OVERLAP * held_out or not count:
        return True
    sizes = np.unique(own, return_counts=True)[1]
    equal_to_another = sizes[sizes > 1].sum() / max(len(own), 1)
    chance = 1 - (1 - equal_to_another) ** (seen / max(len(own), 1))
    return bool(bdtrc(count - 1, held_out, chance) > 1e-3)


def require_same_encoder(source: Config, config: Config) -> None:
    ours = config.architecture()
    if different := {key: value for key, value in source.architecture().items() if ours.get(key) != value}:
        raise InputError(f"init_from needs the same encoder as the run that it names. Use {spell(different)}.")


def is_ready(config: Config) -> bool:
    """False while `init_from` names a variant of the same sweep, which has not run yet."""
    return config.init_from is not None and not config.init_from.startswith(IN_SWEEP)
