"""`init_from`: starting from the encoder of an earlier run, unless that run saw what this one holds out."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from gnnrun.data.fingerprint import of_the_data
from gnnrun.errors import InputError, counted, listing
from gnnrun.models.encoder import Encoder
from gnnrun.runs.preprocessing import Preprocessing
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.weights import upgrade_weights
from gnnrun.store.spelling import IN_SWEEP, spell
from gnnrun.tasks.exposure import Exposure, Hashes
from gnnrun.tasks.inputs import Fitted
from gnnrun.tasks.task import Task

SPLITTING = ("seed", "dataset.split", "dataset.edge_split", "dataset.row_order", "dataset.class_order")
"""Options outside the `split` group that decide the split."""
NOTABLE_OVERLAP = 0.01
"""Two data sets may share a few items, as two sets of molecules share benzene."""
UNLIKELY = 1e-3


class Start(NamedTuple):
    note: str
    seen: Hashes
    """What the earlier run has seen, as far as that means anything for this data."""


class Pretrained:
    def __init__(self, config: Config) -> None:
        assert config.init_from is not None
        self.config = config
        self.run = RunFolder(Path(config.init_from))
        if not self.run.exists or self.run.result().status != "finished":
            raise InputError(f"init_from={self.run.path} is not a finished run. Give a folder inside outputs/runs.")
        self.result = self.run.result()
        require_same_encoder(self.result.config, config)
        self.saved = Preprocessing.load(self.run, self.result.config)

    @property
    def fitted(self) -> Fitted:
        """The encoder must get its features as it learned them."""
        return Fitted(preprocessor=self.saved.fitted.preprocessor)

    def load_into(self, encoder: Encoder, task: Task, freeze: bool) -> Start:
        """An output layer of another width starts afresh."""
        self._refuse_label_copies(task)
        exposure = task.exposure()
        seen = self.saved.seen
        if not self._ids_mean_the_same(task, exposure):
            seen = {kind: hashes for kind, hashes in seen.items() if _is_by_content(kind)}
        self._refuse_leaks(seen, exposure)

        own = encoder.state_dict()
        self.run.whole_file("weights.pt", self.result)
        saved = upgrade_weights(self.run.load("weights"), {f"encoder.{name}" for name in own})
        fitting = {}
        for name, weights in own.items():
            earlier = saved.get(f"encoder.{name}")
            if earlier is not None and earlier.shape == weights.shape:
                fitting[name] = earlier
        if not fitting:
            raise InputError(
                "No weights of the run in init_from fit this model. Pre-train with task=contrast or task=reconstruct."
            )
        encoder.load_state_dict(fitting, strict=False)
        for name, parameter in encoder.named_parameters():
            parameter.requires_grad_(not (freeze and name in fitting))
        return Start(_note(freeze, num_afresh=len(own) - len(fitting)), seen)

    def _ids_mean_the_same(self, task: Task, exposure: Exposure) -> bool:
        """Node 7 of one file is not node 7 of another, unless the data is the same or most edges are."""
        if of_the_data(self.result.data_fingerprint) == task.inputs.record.fingerprint:
            return True
        if not any(map(_is_by_content, self.saved.seen)):  # Ids are all that the run has kept.
            return self.result.config.dataset.choice == self.config.dataset.choice
        theirs = self.saved.seen.get("edges", np.empty(0))
        ours = exposure.seen.get("edges", np.empty(0))
        return len(np.intersect1d(theirs, ours)) > 0.5 * min(len(theirs), len(ours))

    def _refuse_label_copies(self, task: Task) -> None:
        left_out = self.saved.fitted.preprocessor.label_copies
        copies = [name for name in task.label_copies if name not in left_out]
        if copies:
            raise InputError(
                f"The run in init_from reads {listing(copies, 6)}, which copies this run's label. Pre-train without "
                "it, or add dataset.label_copies=keep."
            )

    def _refuse_leaks(self, seen: Hashes, exposure: Exposure) -> None:
        for kind, held_out in exposure.held_out.items():
            if kind not in seen:
                continue
            used = exposure.used[kind]
            # What this run trains on itself is a repeat, which its split answers for.
            num_leaked = int((np.isin(held_out, seen[kind]) & ~np.isin(held_out, used)).sum())
            if not num_leaked:
                continue
            if _is_by_content(kind) and _could_be_chance(num_leaked, len(held_out), used, len(seen[kind])):
                continue
            raise self._leak(num_leaked, of_edges=kind.startswith("edge"))

    def _leak(self, count: int, of_edges: bool) -> InputError:
        leaked = counted(count, "edge" if of_edges else "label")
        if self.result.refit is not None:
            return InputError(
                f"The run in init_from was refitted on all its data, and so saw {leaked} that this run holds out. Its "
                "scores would leak. Start from a run without refit=true."
            )
        fix = "Use the same split and seed"
        different = self._different_split_options()
        if different:
            fix += f" ({spell(different)})"
        if of_edges:
            fix += ", and pre-train with task.hold_out=links or split.inductive=true"
        return InputError(
            f"The run in init_from saw {leaked} that this run holds out, so its scores would leak. {fix}."
        )

    def _different_split_options(self) -> dict[str, object]:
        """The earlier run's values. It may have had another release's defaults."""
        theirs = self.result.config.flatten()
        ours = self.config.flatten()
        keys = [key for key in theirs if (key.startswith("split") or key in SPLITTING) and "._" not in key]
        return {key: theirs[key] for key in keys if key in ours and ours[key] != theirs[key]}


def _is_by_content(kind: str) -> bool:
    return kind.endswith("contents")


def _note(is_frozen: bool, num_afresh: int) -> str:
    note = "The encoder starts from an earlier run"
    if is_frozen:
        note += ", and is frozen"
    if num_afresh:
        note += f"; {counted(num_afresh, 'tensor')} of another shape start afresh"
    return f"{note}."


def _could_be_chance(count: int, num_held_out: int, own: np.ndarray, num_seen: int) -> bool:
    """Whether `count` held-out items could each equal a seen one without being that item.

    Different items can hold the same values. How often they do shows among this run's `own` items.
    """
    if count < NOTABLE_OVERLAP * num_held_out:
        return True
    num_own = max(len(own), 1)
    sizes = np.unique(own, return_counts=True)[1]
    equals_another = sizes[sizes > 1].sum() / num_own
    equals_a_seen_one = 1 - (1 - equals_another) ** (num_seen / num_own)
    chance_of_so_many = scipy.special.bdtrc(count - 1, num_held_out, equals_a_seen_one)
    return bool(chance_of_so_many > UNLIKELY)


def require_same_encoder(source: Config, config: Config) -> None:
    ours = config.architecture()
    different = {key: value for key, value in source.architecture().items() if ours.get(key) != value}
    if different:
        raise InputError(f"init_from needs the same encoder as the run that it names. Use {spell(different)}.")
    if (source.transform.target, source.transform.options) != (config.transform.target, config.transform.options):
        raise InputError(
            "init_from needs the same transform as the run that it names. Copy `transform` from its config.yaml."
        )


def is_ready(config: Config) -> bool:
    """False while `init_from` names a variant of the same sweep, which has not run yet."""
    return config.init_from is not None and not config.init_from.startswith(IN_SWEEP)
