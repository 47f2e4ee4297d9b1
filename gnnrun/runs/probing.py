"""Running probes by name, at the end of a run or on a saved one."""

import inspect
import typing
from collections.abc import Callable
from typing import Any

import pandas as pd
import torch

from gnnrun.errors import InputError, suggest
from gnnrun.probes.depth import DepthProbe
from gnnrun.probes.equivariance import equivariance
from gnnrun.probes.explanation import explanation, known_motifs
from gnnrun.probes.probed import Probed
from gnnrun.probes.reachability import require_messages
from gnnrun.probes.stability import stability
from gnnrun.runs.assembly import Experiment
from gnnrun.runs.components import check_value
from gnnrun.runs.files import finite, write_csv
from gnnrun.runs.folders import Result, RunFolder
from gnnrun.runs.run_plots import draw_run
from gnnrun.runs.saved import load_weights, reopen
from gnnrun.runs.tracking import Tracker
from gnnrun.runs.transfer import larger_configs, transfer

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
        require_messages("explanation", experiment.task, experiment.encoder, needs_gradient=True)
    if "stability" in names:
        require_messages("stability", experiment.task, experiment.encoder)


def run_probe(name: str, experiment: Experiment, run: RunFolder, result: Result, **options: Any) -> Probed:
    """Saves the probe's table, and adds its metrics to `result`."""
    subjects = (experiment,) if name == "transfer" else (experiment.task, experiment.encoder)
    with torch.no_grad(), torch.random.fork_rng():
        probed = PROBES[name](*subjects, **options)
    write_csv(run.path / f"{name}.csv", probed.table)
    kept = {key: value for key, value in result["metrics"].items() if not key.startswith(f"{name}/")}
    metrics = {f"{name}/{key}": value for key, value in probed.metrics.items()}
    result["metrics"] = kept | finite(metrics)
    result["highlights"] = list(dict.fromkeys([*result.get("highlights", []), next(iter(metrics))]))
    return Probed(metrics, probed.table)


def probe_saved(run: RunFolder, name: str, values: dict[str, Any], trust: bool, warn: Callable[[str], None]) -> Probed:
    if name not in (*PROBES, "depth"):
        raise InputError(f"There is no probe called {name}. {suggest(name, ['depth', *PROBES])}")
    changes = {key: value for key, value in values.items() if key in ("device", "data_dir")}
    options = _checked(name, {key: value for key, value in values.items() if key not in changes})
    experiment, result = reopen(run, changes, trust, warn, trained=name != "depth"), run.result()
    if name == "depth":
        probed = _depth(experiment, run)
    else:
        check_probes(experiment, [name])
        probed = run_probe(name, experiment, run, result, **options)
    draw_run(run, result)
    run.write_result(result)
    Tracker(run.output_dir, warn).add(run, probed.metrics)
    return probed


def _depth(experiment: Experiment, run: RunFolder) -> Probed:
    """The seed gives the untrained weights again."""
    if not experiment.task.node_level:
        raise InputError("The depth probe is for tasks on one network. This run has MAD by layer in its result.json.")
    probe = DepthProbe(experiment.task)
    untrained = probe.measure(experiment.encoder, "untrained")
    load_weights(experiment, run)
    table = pd.concat([untrained, probe.measure(experiment.encoder, "trained")])
    if not (run.path / "depth.csv").exists():
        write_csv(run.path / "depth.csv", table)
    return Probed({}, table.drop(columns="mad_standard_error"))


def _checked(name: str, options: dict[str, Any]) -> dict[str, Any]:
    function = PROBES.get(name, _depth)
    hints = typing.get_type_hints(function, include_extras=True)
    allowed = [
        key
        for key, parameter in inspect.signature(function).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY
    ]
    for key, value in options.items():
        if key not in allowed:
            raise InputError(f"The {name} probe has no option {key}. {suggest(key, [*allowed, 'device', 'data_dir'])}")
        if problems := check_value(key, value, hints[key]):
            raise InputError(*problems)
    return options
