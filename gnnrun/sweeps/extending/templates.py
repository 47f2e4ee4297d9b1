"""The stored jobs of a sweep as they were before it was planned, so that new jobs can be made from them."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from gnnrun.runs.assembly import Assembler
from gnnrun.store.folders import Planned
from gnnrun.store.job import Job
from gnnrun.store.spelling import IN_SWEEP, spell
from gnnrun.sweeps.overrides import final_override

FOLD = "split.fold"


def as_asked_for(plan: list[Planned], output_dir: Path, data_dir: str, keeps_data_dir: bool) -> list[Job]:
    """Each job with today's folders, and with `init_from=variant:NAME` where it starts from a run of the sweep.

    With `keeps_data_dir`, `data_dir` stands in only for one that this machine does not have.
    """
    variants = {planned.run.path.name: planned.job.config.variant for planned in plan}
    jobs = []
    for planned in plan:
        config = planned.job.config
        values = {"output_dir": str(output_dir)}
        if not (keeps_data_dir and Path(config.data_dir).is_dir()):
            values["data_dir"] = data_dir
        if config.init_from is not None:
            source = Path(config.init_from)
            moved = output_dir / "runs" / source.name
            if variants.get(source.name) is not None:
                values["init_from"] = f"{IN_SWEEP}{variants[source.name]}"
            elif not source.exists() and moved.exists():
                values["init_from"] = str(moved)
        overrides = planned.job.overrides if planned.job.command else _overrides_of_format_1(planned.job)
        jobs.append(replace(planned.job, config=config.with_values(values), overrides=overrides))
    return jobs


def _overrides_of_format_1(job: Job) -> tuple[str, ...]:
    """It kept only the keys that were typed."""
    options = job.config.flatten()
    return tuple(final_override(key, options[key]) for key in job.typed if key in options)


def with_folds_joined(jobs: list[Job], assembler: Assembler) -> list[Job]:
    """One job with `split.fold=all` in place of those on every fold, since other data may have another number."""
    repeats = defaultdict(list)
    for job in jobs:
        repeats[spell(_without_fold(job.swept))].append(job)
    num_folds: dict[str, int] = {}
    joined = []
    for alike in repeats.values():
        first = alike[0]
        if FOLD in first.swept:
            setting = spell(first.setting)
            if setting not in num_folds:
                from_scratch = first.config.with_values({"init_from": None, "freeze": False})
                num_folds[setting] = assembler.assemble(from_scratch).num_folds
            if len(alike) == num_folds[setting]:
                alike = [replace(first.with_values({FOLD: "all"}), swept=_without_fold(first.swept))]
        joined += alike
    return joined


def _without_fold(swept: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in swept.items() if key != FOLD}
