"""Runs from different commands, set side by side as if one sweep had made them."""

import hashlib
from collections import defaultdict
from pathlib import Path

from gnnrun.reports.comparing.tuning import searches_behind
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import Job
from gnnrun.store.questions import question
from gnnrun.store.records import JobRecord
from gnnrun.store.settings import REPLICATES, training_options
from gnnrun.store.spelling import GROUPS, IN_SWEEP, as_typed, spell

Options = dict[str, str]
"""One run's options, as they would be typed."""


def pool(runs: list[RunFolder]) -> list[tuple[Job, RunFolder]]:
    """Jobs for a `Summary`, whose swept keys are the options in which the runs' settings differ."""
    records = [run.job_record() for run in runs]
    edited_modules = _edited_modules(records)
    options = [_options_of(record, edited_modules) for record in records]
    _name_copies_alike(options, runs)
    _name_sources_by_setting(options, records, runs)
    _name_tuned_options(options, records, runs)
    _add_variants(options, records)
    axes = _telling_axes(options, records)

    jobs = []
    for run, record, run_options in zip(runs, records, options, strict=True):
        swept = {axis: run_options.get(axis, "null") for axis in axes}
        jobs.append((Job(record.config, swept), run))
    return jobs


def _edited_modules(records: list[JobRecord]) -> set[str]:
    """The user's modules of which the runs have different versions."""
    versions = defaultdict(set)
    for record in records:
        if record.code is not None:
            for name, module in record.code.modules.items():
                versions[name].add(module.sha256)
    return {name for name, hashes in versions.items() if len(hashes) > 1}


def _options_of(record: JobRecord, edited_modules: set[str]) -> Options:
    """Those that make the run's setting. The version of an edited module counts as one, called `code`."""
    options = {key: as_typed(value) for key, value in training_options(record.config).items() if key not in REPLICATES}
    if record.code is not None:
        versions = [module.sha256[:6] for name, module in record.code.modules.items() if name in edited_modules]
        if versions:
            options["code"] = "+".join(sorted(versions))
    return options


def _name_copies_alike(options: list[Options], runs: list[RunFolder]) -> None:
    """Files with the same content all get the path of the first, unless what lay at that path changed."""
    hashes = [_file_hashes(run) for run in runs]
    contents_at = defaultdict(set)
    for run_options, run_hashes in zip(options, hashes, strict=True):
        for key, content in run_hashes.items():
            contents_at[run_options.get(key)].add(content)

    first_path: dict[str, str] = {}
    for run_options, run_hashes in zip(options, hashes, strict=True):
        for key, content in run_hashes.items():
            if key in run_options and len(contents_at[run_options[key]]) == 1:
                run_options[key] = first_path.setdefault(content, run_options[key])


def _file_hashes(run: RunFolder) -> dict[str, str]:
    try:
        return {f"dataset.{key}": content for key, content in run.result().data_files.items()}
    except Damaged:
        return {}


def _name_sources_by_setting(options: list[Options], records: list[JobRecord], runs: list[RunFolder]) -> None:
    """Under `init_from=variant:NAME` each seed starts from a folder of its own, and yet they are one setting."""
    places = {run.path.name: place for place, run in enumerate(runs)}
    for run_options, record in zip(options, records, strict=True):
        place = places.get(Path(record.config.init_from or "").name)
        if place is not None and records[place].sweep == record.sweep:
            digest = hashlib.sha256(_identity(options[place]).encode(errors="replace")).hexdigest()
            run_options["init_from"] = f"{IN_SWEEP}{records[place].config.variant}#{digest[:6]}"


def _name_tuned_options(options: list[Options], records: list[JobRecord], runs: list[RunFolder]) -> None:
    """A search chooses other values for each data set or fold, and yet its winners are one setting: `lr=tuned`.

    A run with the very options of a winner belongs to that setting too.
    """
    searches = searches_behind({run: record.sweep for run, record in zip(runs, records, strict=True)})
    distinct = list(dict.fromkeys(searches.values()))
    tuned_by_identity: dict[str, Options] = {}
    for run_options, run in zip(options, runs, strict=True):
        search = searches.get(run)
        if search is not None and len(search.cells) > 1:
            name = "tuned" if len(distinct) == 1 else f"tuned#{distinct.index(search) + 1}"
            tuned_by_identity.setdefault(_identity(run_options), dict.fromkeys(search.record.space, name))
    for run_options in options:
        run_options.update(tuned_by_identity.get(_identity(run_options), {}))


def _add_variants(options: list[Options], records: list[JobRecord]) -> None:
    """A variant's name is the best label, unless it would part runs of one setting."""
    names = defaultdict(set)
    for run_options, record in zip(options, records, strict=True):
        names[_identity(run_options)].add(record.config.variant)
    if all(len(found) == 1 and None not in found for found in names.values()):
        for run_options, record in zip(options, records, strict=True):
            run_options["variant"] = as_typed(record.config.variant)


def _identity(options: Options) -> str:
    return spell(dict(sorted(options.items())))


def _telling_axes(options: list[Options], records: list[JobRecord]) -> list[str]:
    """Another data set or model brings other defaults, which need no mention. So those two are tried first, and a key
    counts only if it parts more runs, or if it differs between runs that had the same defaults."""
    of_the_data = [key for record in records for key in question(record.config)]
    every_key = [key for run_options in options for key in run_options]
    candidates = dict.fromkeys(["dataset", "variant", "model", *of_the_data, *GROUPS, *every_key])
    with_defaults = list(dict.fromkeys(["variant", *of_the_data, *GROUPS]))
    num_defaults = _count_distinct(options, with_defaults)

    axes: list[str] = []
    for key in sorted(candidates, key=lambda key: key.endswith("_target_")):
        parts_more = _count_distinct(options, [*axes, key]) > _count_distinct(options, axes)
        if parts_more or _count_distinct(options, [*with_defaults, key]) > num_defaults:
            axes.append(key)
    return axes


def _count_distinct(options: list[Options], axes: list[str]) -> int:
    settings = set()
    for run_options in options:
        settings.add(tuple(run_options.get(axis, "null") for axis in axes))
    return len(settings)
