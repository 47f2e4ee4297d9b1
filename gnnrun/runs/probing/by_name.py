"""The optional probes, which run at the end of a run or on a saved one. To add one, list it in `PROBES`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from gnnrun.errors import InputError, suggest
from gnnrun.probes.equivariance import equivariance
from gnnrun.probes.explanation.motifs import check_explanation, explanation
from gnnrun.probes.probed import Probed
from gnnrun.probes.stability import check_stability, stability
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.probing.transfer import check_transfer, transfer
from gnnrun.store.files import finite, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result
from gnnrun.system.phases import phase


class Probe(NamedTuple):
    measure: Callable[..., Probed]
    """Takes the trained experiment, and its own options as keywords. `gnnrun.probes.probed` has the contract."""
    check: Callable[[Experiment], None] | None = None
    """Raises `InputError` if the probe does not apply. It must work before training, and change nothing."""


PROBES = {
    "equivariance": Probe(equivariance),
    "stability": Probe(stability, check_stability),
    "transfer": Probe(transfer, check_transfer),
    "explanation": Probe(explanation, check_explanation),
}


def check_probes(experiment: Experiment, names: object) -> None:
    """`names` is whatever the user gave for `probes`."""
    if not isinstance(names, list):
        raise InputError("probes must be a list, as in probes=[equivariance].")
    for name in names:
        if name not in PROBES:
            raise InputError(
                f"There is no probe called {name} to add (depth is part of every node-level run). "
                f"{suggest(str(name), list(PROBES))}"
            )
    if names and experiment.task.capabilities.has_times:
        raise InputError("The probes are not for data with times, where each example has a graph of its own.")
    for name in names:
        check = PROBES[name].check
        if check is not None:
            check(experiment)


def run_probe(name: str, experiment: Experiment, run: RunFolder, result: Result, **options: Any) -> Probed:
    """Saves the probe's table, and puts its metrics in `result` as `NAME/METRIC`, in place of any earlier ones."""
    with phase(f"probing {name}"), torch.no_grad(), torch.random.fork_rng():
        probed = PROBES[name].measure(experiment, **options)
    write_csv(run.path / f"{name}.csv", probed.table)

    prefix = f"{name}/"
    metrics = {prefix + key: value for key, value in probed.metrics.items()}
    others = {key: value for key, value in result.metrics.items() if not key.startswith(prefix)}
    result.metrics = others | finite(metrics)
    highlight = next(iter(metrics))
    if highlight not in result.highlights:
        result.highlights = [*result.highlights, highlight]
    return Probed(metrics, probed.table)
