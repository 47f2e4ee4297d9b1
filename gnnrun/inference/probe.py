"""Running a probe on a saved run."""

import inspect
import typing
from collections.abc import Callable
from typing import Any

import pandas as pd

from gnnrun.errors import InputError, suggest
from gnnrun.inference.reopening import reassemble
from gnnrun.inference.saved_model import SavedRun
from gnnrun.probes.depth import DepthProbe
from gnnrun.probes.probed import Probed
from gnnrun.reports.plots.run import draw_run
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.probing import PROBES, check_probes, run_probe
from gnnrun.runs.signatures import check_value
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.mirror import Tracker


def probe_saved(run: RunFolder, name: str, values: dict[str, Any], trust: bool, warn: Callable[[str], None]) -> Probed:
    if name not in (*PROBES, "depth"):
        raise InputError(f"There is no probe called {name}. {suggest(name, ['depth', *PROBES])}")
    changes = {key: value for key, value in values.items() if key in ("device", "data_dir")}
    options = _checked(name, {key: value for key, value in values.items() if key not in changes})
    saved = SavedRun(run, trust)
    experiment, result = reassemble(saved, changes, warn), saved.result
    if name == "depth":
        probed = _depth(experiment, saved)
    else:
        saved.load_into(experiment.modules)
        check_probes(experiment, [name])
        probed = run_probe(name, experiment, run, result, **options)
    draw_run(run, result)
    run.write_result(result)
    Tracker(run.output_dir, warn).add(run, probed.metrics)
    return probed


def _depth(experiment: Experiment, saved: SavedRun) -> Probed:
    """The seed gives the untrained weights again."""
    run = saved.folder
    if not experiment.task.capabilities.on_one_network:
        raise InputError("The depth probe is for tasks on one network. This run has MAD by layer in its result.json.")
    probe = DepthProbe(experiment.task)
    untrained = probe.measure(experiment.encoder, "untrained")
    saved.load_into(experiment.modules)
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
