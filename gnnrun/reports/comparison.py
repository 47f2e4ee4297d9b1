"""Runs from different commands, set side by side as if one sweep had made them."""

from collections import defaultdict

from gnnrun.reports.summary import Summary
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import REPLICATES, Job
from gnnrun.store.records import JobRecord
from gnnrun.store.spelling import GROUPS, as_typed

UNIMPORTANT = ("output_dir", "data_dir", "config_dirs", "device", "experiment", "variant")

Options = dict[str, str]
"""One run's options, as they would be typed."""


def compare(runs: list[RunFolder]) -> Summary:
    """A summary whose axes are the fewest options that tell the runs apart."""
    records = [run.job_record() for run in runs]
    edited_modules = _edited_modules(records)
    options = [_options_of(record, edited_modules) for record in records]
    axes = _telling_axes(options)
    some_are_alike = _count_distinct(options, axes) < len(runs)

    jobs = []
    for run, record, run_options in zip(runs, records, options, strict=True):
        swept = {axis: run_options.get(axis, "null") for axis in axes}
        if some_are_alike:
            swept["sweep"] = record.sweep
        jobs.append((Job(record.config, swept), run))
    return Summary(jobs)


def _edited_modules(records: list[JobRecord]) -> set[str]:
    """The user's modules of which the runs have different versions."""
    versions = defaultdict(set)
    for record in records:
        if record.code is not None:
            for name, module in record.code.modules.items():
                versions[name].add(module.sha256)
    return {name for name, hashes in versions.items() if len(hashes) > 1}


def _options_of(record: JobRecord, edited_modules: set[str]) -> Options:
    """The version of an edited module counts as an option, called `code`."""
    options = {}
    for key, value in record.config.flatten().items():
        if key not in UNIMPORTANT and "_target_" not in key and not key.startswith("mlflow."):
            options[key] = as_typed(value)
    if record.code is not None:
        versions = [module.sha256[:6] for name, module in record.code.modules.items() if name in edited_modules]
        if versions:
            options["code"] = "+".join(sorted(versions))
    return options


def _telling_axes(options: list[Options]) -> list[str]:
    """Another model brings other defaults. So groups are tried first, and a key counts only if it parts more runs."""
    values = defaultdict(set)
    for run_options in options:
        for key, value in run_options.items():
            values[key].add(value)
    differing = [key for key in values if len(values[key]) > 1]

    axes: list[str] = []
    for key in sorted(differing, key=lambda key: (key not in GROUPS, key in REPLICATES)):
        if _count_distinct(options, [*axes, key]) > _count_distinct(options, axes):
            axes.append(key)
    return axes


def _count_distinct(options: list[Options], axes: list[str]) -> int:
    settings = set()
    for run_options in options:
        settings.add(tuple(run_options.get(axis, "null") for axis in axes))
    return len(settings)
