"""Naming the folders of a new sweep and of its runs."""

from collections.abc import Sequence
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.folders import STAMP_LENGTH, Planned, RunFolder, SweepFolder, new_stamp, slug
from gnnrun.store.job import Job
from gnnrun.sweeps.chaining import with_sources


def lay_out(jobs: Sequence[tuple[Job, str]]) -> tuple[RunFolder | SweepFolder, list[Planned]]:
    """The folder of the sweep, or of the only run, and the plan. Nothing is written yet.

    Each job comes with the fingerprint of its data. All the names start with one stamp, so that they sort together.
    """
    first_job, _ = jobs[0]
    output_dir = Path(first_job.config.output_dir)
    stamp = new_stamp()
    plan = []
    for number, (job, fingerprint) in enumerate(jobs, start=1):
        name = _run_name(stamp, job, number, len(jobs))
        plan.append(Planned(job, RunFolder(output_dir / "runs" / name), fingerprint))
    plan = with_sources(plan)
    if len(plan) == 1:
        return plan[0].run, plan
    return new_sweep(plan), plan


def lay_out_more(plan: list[Planned], jobs: Sequence[tuple[Job, str]], is_new_sweep: bool) -> list[Planned]:
    """The plan with more jobs at its end. Their names have the stamp of the sweep, and go on with its numbers."""
    last_run = plan[-1].run.path
    stamp = new_stamp() if is_new_sweep else last_run.name[:STAMP_LENGTH]
    num_jobs = len(plan) + len(jobs)
    added = []
    for number, (job, fingerprint) in enumerate(jobs, start=len(plan) + 1):
        path = last_run.with_name(_run_name(stamp, job, number, num_jobs))
        if path.exists():  # A copy of the sweep has been extended too.
            path = path.with_name(f"{path.name}-{new_stamp()}")
        added.append(Planned(job, RunFolder(path), fingerprint))
    return with_sources(plan + added)


def new_sweep(plan: list[Planned]) -> SweepFolder:
    """The folder for a plan that has none yet. It has the stamp of the runs that were laid out for it."""
    last_run = plan[-1].run.path
    name = f"{last_run.name[:STAMP_LENGTH]}-{slug(_subject(plan))}"
    return SweepFolder(last_run.parent.with_name("sweeps") / name)


def cannot_write(output_dir: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {output_dir} ({error.strerror}). Give another output_dir=FOLDER.")


def _run_name(stamp: str, job: Job, number: int, num_jobs: int) -> str:
    if num_jobs == 1:
        return f"{stamp}-{slug(job.name)}"
    digits = len(str(num_jobs))
    return f"{stamp}-{number:0{digits}}-{slug(job.name)}"


def _subject(plan: list[Planned]) -> str:
    """The sweep's experiment, or else its data sets."""
    experiment = plan[0].job.config.experiment
    if experiment:
        return experiment
    datasets = dict.fromkeys(planned.job.config.dataset.choice for planned in plan)
    return "-".join(datasets)
