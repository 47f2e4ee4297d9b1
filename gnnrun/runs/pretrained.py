"""`init_from`: starting from the encoder of an earlier run."""

from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.errors import InputError, counted
from gnnrun.models.encoder import Encoder
from gnnrun.runs.folders import RunFolder
from gnnrun.runs.job import IN_SWEEP, Config, architecture, spell
from gnnrun.tasks.task import Task


class Pretrained:
    def __init__(self, config: Config) -> None:
        self.run = RunFolder(Path(config["init_from"]))
        if not self.run.exists or self.run.result()["status"] != "finished":
            raise InputError(f"init_from={self.run.path} is not a finished run. Give a folder inside outputs/runs.")
        source = self.run.result()["config"]
        require_same_encoder(source, config)
        self.same_data = source["dataset"]["_choice_"] == config["dataset"]["_choice_"]
        self.saved = self.run.load("preprocessing")

    @property
    def fitted(self) -> dict[str, Any]:
        """The encoder must get its features as it learned them."""
        return {"features": self.saved["fitted"]["features"]}

    def load_into(self, encoder: Encoder, task: Task, freeze: bool) -> list[str]:
        """Refuses a run that saw what this task holds out. An output layer of another width starts afresh."""
        for kind, held_out in task.held_out().items():
            seen = self.saved["seen"].get(kind)
            if self.same_data and seen is not None and (count := int(np.isin(held_out, seen.numpy()).sum())):
                fix = "Use the same split and seed" + (
                    ", and pre-train with task.hold_out=links or split.inductive=true" if kind == "edges" else ""
                )
                raise InputError(
                    f"The run in init_from saw {counted(count, kind[:-1])} that this run holds out, so its scores "
                    f"would leak. {fix}."
                )
        own, saved = encoder.state_dict(), self.run.load("weights")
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
        fresh = f"; {counted(len(own) - len(fitting), 'tensor')} of another shape start afresh" * (
            len(fitting) < len(own)
        )
        return [f"The encoder starts from an earlier run{', and is frozen' * freeze}{fresh}."]

    def seen(self) -> dict[str, np.ndarray]:
        return {kind: hashes.numpy() for kind, hashes in self.saved["seen"].items()} if self.same_data else {}


def require_same_encoder(source: Config, config: Config) -> None:
    ours = architecture(config)
    if different := {key: value for key, value in architecture(source).items() if ours.get(key) != value}:
        raise InputError(f"init_from needs the same encoder as the run that it names. Use {spell(different)}.")


def is_ready(config: Config) -> bool:
    """False while `init_from` names a variant of the same sweep, which has not run yet."""
    return config["init_from"] is not None and not config["init_from"].startswith(IN_SWEEP)
