"""Running a probe on a saved run, and adding what it finds to the run's folder and to MLflow."""

import inspect
import typing
from collections.abc import Callable
from typing import Any

from gnnrun.errors import InputError, suggest
from gnnrun.inference.new_data.reader import Warn
from gnnrun.inference.reopening import reassemble
from gnnrun.inference.saved_model import SavedRun
from gnnrun.probes.depth.layers import Depth, measure_layers
from gnnrun.probes.probed import Probed
from gnnrun.reports.plots.run import draw_run
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.options.signatures import check_value
from gnnrun.runs.probing.by_name import PROBES, check_probes, run_probe
from gnnrun.runs.probing.measurements import measure_untrained
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.mirror import Tracker

DEPTH = "depth"
"""The one probe that is not in `PROBES`, since it also needs the model as it was before training."""
OF_THE_MACHINE = ("device", "data_dir")


def probe_saved(run: RunFolder, name: str, values: dict[str, Any], trust: bool, warn: Warn) -> Probed:
    """`values` are the probe's own options, and those `OF_THE_MACHINE`."""
    names = [DEPTH, *PROBES]
    if name not in names:
        raise InputError(f"There is no probe called {name}. {suggest(name, names)}")
    changes = {key: value for key, value in values.items() if key in OF_THE_MACHINE}
    options = {key: value for key, value in values.items() if key not in OF_THE_MACHINE}
    _check_options(name, options)

    saved = SavedRun(run, trust, as_scored=True)
    result = saved.result
    if result.refit is not None:
        warn("This measures the first fit, as the run's scores do. The refitted model has no test part.")
    experiment = reassemble(saved, changes, warn)
    if name == DEPTH:
        probed = _probe_depth(experiment, saved)
    else:
        saved.load_into(experiment.modules)
        check_probes(experiment, [name])
        probed = run_probe(name, experiment, run, result, **options)

    draw_run(run, result)
    run.write_result(result)
    Tracker(run.output_dir, warn).add(run, probed.metrics)
    return probed


def _probe_depth(experiment: Experiment, saved: SavedRun) -> Probed:
    """`experiment` is untrained: the run's seed has given it its first weights again."""
    untrained = measure_untrained(experiment)
    if untrained is None:
        raise InputError("The depth probe is for tasks on one network. This run has MAD by layer in its result.json.")
    saved.load_into(experiment.modules)
    table = Depth(untrained, measure_layers(experiment.task, experiment.encoder, "trained")).table()
    path = saved.folder.path / "depth.csv"
    if not path.exists():  # The run's own is sealed in its result.json.
        write_csv(path, table)
    return Probed({}, table.drop(columns="mad_standard_error"))


def _check_options(name: str, options: dict[str, Any]) -> None:
    annotations = {} if name == DEPTH else _keyword_annotations(PROBES[name].measure)
    for key, value in options.items():
        if key not in annotations:
            raise InputError(f"The {name} probe has no option {key}. {suggest(key, [*annotations, *OF_THE_MACHINE])}")
        problems = check_value(key, value, annotations[key])
        if problems:
            raise InputError(*problems)


def _keyword_annotations(function: Callable[..., Probed]) -> dict[str, Any]:
    hints = typing.get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    return {
        parameter.name: hints[parameter.name] for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY
    }
