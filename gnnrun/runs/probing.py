"""Running probes by name, at the end of a run or on a saved one."""

from collections.abc import Callable
from typing import Any

import torch

from gnnrun.errors import InputError, suggest
from gnnrun.probes.equivariance import equivariance
from gnnrun.probes.explanation import explanation, known_motifs
from gnnrun.probes.probed import Probed
from gnnrun.probes.reachability import require_messages
from gnnrun.probes.stability import stability
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.transfer import larger_configs, transfer
from gnnrun.store.files import finite, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result

PROBES: dict[str, Callable[..., Probed]] = {
    "equivariance": equivariance,
    "stability": stability,
    "transfer": transfer,
    "explanation": explanation,
}


def check_probes(experiment: Experiment, names: object) -> None:
    if not isinstance(names, list):
        raise InputError(f"probes must be a list, as in probes=[{next(iter(PROBES))}].")
    for name in names:
        if name not in PROBES:
            raise InputError(
                f"There is no probe called {name} to add (depth is part of every node-level run). "
                f"{suggest(str(name), list(PROBES))}"
            )
    if "transfer" in names:
        larger_configs(experiment.config)
    if "explanation" in names:
        known_motifs(experiment.task)
        require_messages("explanation", experiment.task.graph, experiment.encoder, needs_gradient=True)
    if "stability" in names:
        require_messages("stability", experiment.task.graph, experiment.encoder)


def run_probe(name: str, experiment: Experiment, run: RunFolder, result: Result, **options: Any) -> Probed:
    """Saves the probe's table, and adds its metrics to `result`."""
    subjects = (experiment,) if name == "transfer" else (experiment.task, experiment.encoder)
    with torch.no_grad(), torch.random.fork_rng():
        probed = PROBES[name](*subjects, **options)
    write_csv(run.path / f"{name}.csv", probed.table)
    kept = {key: value for key, value in result.metrics.items() if not key.startswith(f"{name}/")}
    metrics = {f"{name}/{key}": value for key, value in probed.metrics.items()}
    result.metrics = kept | finite(metrics)
    result.highlights = list(dict.fromkeys([*result.highlights, next(iter(metrics))]))
    return Probed(metrics, probed.table)
