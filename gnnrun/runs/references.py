"""Comparing a run with boosting, which is fitted by the first run that needs it and kept for the others."""

import contextlib
import functools
import math
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import Timeout
from torch import Tensor

from gnnrun.data.fingerprint import fingerprint_of
from gnnrun.data.records import PARTS
from gnnrun.probes.shuffling import shuffled
from gnnrun.probes.stability import Deformed
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import RunFolder
from gnnrun.store.kept_outputs import KeptOutputs
from gnnrun.store.result import BOOSTING, BOOSTING_NEIGHBOURS, SHUFFLED_GRAPH, Comparison
from gnnrun.system.phases import phase
from gnnrun.tasks.boosting.noise import Answer, noise_of_differences
from gnnrun.tasks.boosting.rival import Outputs, Rival
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import as_array
from gnnrun.tasks.task import Task

RECIPE = 3
"""Raise it with any change to what boosting predicts, so that outputs which were kept before are not used."""


class Compared(NamedTuple):
    metrics: Metrics
    comparison: Comparison | None


def boosting_references(task: Task) -> list[str]:
    """The prefixes of their metrics."""
    if task.rival is None or task.rival.is_left_out:
        return []
    return [BOOSTING, BOOSTING_NEIGHBOURS] if task.rival.has_edges else [BOOSTING]


class References:
    """It does nothing for a task without a rival."""

    def __init__(self, experiment: Experiment, run: RunFolder, reporter: Reporter) -> None:
        self._experiment = experiment
        self._reporter = reporter
        self._outputs: dict[str, Outputs] = {}
        output_dir = run.output_dir or run.path
        self._kept = {name: self._kept_in(output_dir, name) for name in boosting_references(experiment.task)}

    def fit_unless_taken(self) -> None:
        """Before training, so that a stop costs no epochs. What another worker is fitting can wait until afterwards."""
        self._fetch(wait=False)

    @phase("comparing with boosting")
    @torch.no_grad()
    def compare(self) -> Compared:
        """With the trained model."""
        if not self._kept:
            return Compared({}, None)
        self._fetch(wait=True)
        task = self._experiment.task
        encoder = self._experiment.encoder
        rival = self._rival
        own = rival.supervision
        answers = {"test": Answer(own.objective, as_array(task.test_output(encoder)))}
        metrics: Metrics = {}
        if encoder.capabilities.reads_edges and task.graph.num_edges:
            output = as_array(task.test_output(Deformed(encoder, shuffled)))
            answers[SHUFFLED_GRAPH] = Answer(own.objective, output)
            metrics |= own.scores("test", output, prefix=SHUFFLED_GRAPH)
        for name in reversed(self._kept):
            outputs = self._outputs[name]
            supervision = rival.supervision.decided(outputs["val"])
            answers[name] = Answer(supervision.objective, outputs["test"])
            metrics |= supervision.scores("test", outputs["test"], prefix=name)

        noise = noise_of_differences(own.objective.shown[0], answers, rival)
        errors: dict[str, dict[str, float]] = {}
        for (first, second), error in noise.standard_errors.items():
            if math.isfinite(error):
                errors.setdefault(first, {})[second] = error
        comparison = Comparison(standard_errors=errors, groups=noise.num_groups, has_features=rival.has_features)
        return Compared(metrics, comparison)

    @property
    def _rival(self) -> Rival:
        rival = self._experiment.task.rival
        assert rival is not None
        return rival

    def _kept_in(self, output_dir: Path, name: str) -> KeptOutputs:
        rival = self._rival
        supervision = rival.supervision
        made_from = [
            [RECIPE, version("gnnrun"), version("scikit-learn"), type(rival).__name__, name],
            self._experiment.record.fingerprint,  # It stands for the labels.
            [(len(supervision.parts[part]), supervision.parts[part]) for part in PARTS],
            _without_tensors(asdict(supervision.objective.state)),
            rival.content(with_graph=name == BOOSTING_NEIGHBOURS),
        ]
        return KeptOutputs.at(output_dir, fingerprint_of(made_from))

    @phase("fitting boosting")
    def _fetch(self, wait: bool) -> None:
        columns = functools.cache(lambda: self._rival.columns())  # Both read them, and they go once this returns.

        def fit(name: str) -> Outputs:
            import sklearn.ensemble  # noqa: F401  Its OpenMP must be loaded for the limit to reach it.
            from threadpoolctl import threadpool_limits

            self._reporter.note("Fitting boosting, to compare the model with. To skip that, add task.reference=none.")
            with threadpool_limits(1):  # Another number of threads would round differently.
                return self._rival.fit(columns(), with_graph=name == BOOSTING_NEIGHBOURS)

        for name, kept in self._kept.items():
            if name not in self._outputs:
                with contextlib.suppress(Timeout):
                    self._outputs[name] = kept.get(functools.partial(fit, name), wait)


def _without_tensors(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_tensors(inner) for key, inner in value.items()}
    return value.tolist() if isinstance(value, Tensor) else value
