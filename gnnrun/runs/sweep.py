"""Starting and resuming a list of jobs."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler, Experiment
from gnnrun.runs.checks import check_jobs
from gnnrun.runs.execute import Runner
from gnnrun.runs.folders import Planned, Result, RunFolder, SweepFolder, new_stamp, slug
from gnnrun.runs.job import IN_SWEEP, Job
from gnnrun.runs.pretrained import require_same_encoder
from gnnrun.runs.report import write_report
from gnnrun.runs.reporter import Reporter
from gnnrun.runs.saved import require_trust
from gnnrun.runs.summary import Summary
from gnnrun.runs.tracking import Tracker


@dataclass(frozen=True)
class Results:
    """`folder` is the sweep's, or the run's if there was only one."""

    folder: Path
    report: Summary
    interrupted: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of summary.csv."""
        return self.report.table

    @property
    def runs(self) -> list[Result]:
        """Each run's result.json, with its `folder`."""
        return self.report.results


def start(jobs: list[Job], command: str, reporter: Reporter) -> Results:
    output_dir = Path(jobs[0].config["output_dir"])
    assembler = Assembler()
    checked = check_jobs(jobs, assembler, reporter)
    try:
        (output_dir / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write to {output_dir} ({error.strerror}). Give another output_dir=FOLDER.") from error
    stamp, count = new_stamp(), len(checked.jobs)
    numbers = [f"{number:0{len(str(count))}}-" for number in range(1, count + 1)] if count > 1 else [""]
    plan = [
        Planned(job, RunFolder(output_dir / "runs" / f"{stamp}-{number}{slug(job.name)}"), fingerprint)
        for number, job, fingerprint in zip(numbers, checked.jobs, checked.fingerprints, strict=True)
    ]
    plan = [_with_source(item, plan) for item in plan]
    folder: RunFolder | SweepFolder = plan[0].run
    if count > 1:
        about = jobs[0].config["experiment"] or "-".join(dict.fromkeys(job.choice("dataset") for job in jobs))
        folder = SweepFolder(output_dir / "sweeps" / f"{stamp}-{slug(about)}")
        folder.write_plan(plan, command)
    ready, checked.first = [checked.first], None
    runner = Runner(assembler, Tracker(output_dir, reporter.warn), reporter)
    return _work_through(folder, folder.path.name, plan, plan, runner, ready)


def _with_source(item: Planned, plan: list[Planned]) -> Planned:
    """Turns `init_from=variant:NAME` into the folder that that run will have."""
    config = item.job.config
    if not (config["init_from"] or "").startswith(IN_SWEEP):
        return item
    name = config["init_from"].removeprefix(IN_SWEEP)
    for source in plan[: plan.index(item)]:
        shared = [key for key in source.job.swept if key in item.job.swept and key != "variant"]
        if source.job.config["variant"] == name and all(source.job.swept[key] == item.job.swept[key] for key in shared):
            require_same_encoder(source.job.config, config)
            return replace(item, job=replace(item.job, config=config | {"init_from": str(source.run.path)}))
    raise InputError(
        f"init_from={config['init_from']} needs the variant {name} earlier in the same sweep. Add it to variant=."
    )


def resume(folder: RunFolder | SweepFolder, trust: bool, reporter: Reporter) -> Results:
    """Finished runs are kept, and the rest go on from their last checkpoint."""
    if isinstance(folder, SweepFolder):
        plan, name = folder.plan(), folder.path.name
    else:
        result = folder.result()
        plan, name = [Planned(folder.job(), folder, result["data_fingerprint"])], result["sweep"]
    statuses = [item.run.result()["status"] if item.run.exists else "not started" for item in plan]
    if "running" in statuses:
        raise InputError(f"{folder.path} is being run by another process. Wait for it, or stop it first.")
    left = [item for item, status in zip(plan, statuses, strict=True) if status != "finished"]
    assembler, tracker = Assembler(), Tracker(folder.output_dir, reporter.warn)
    for item in left:
        require_trust(item.job.config, trust)
        if assembler.record(item.job.config).fingerprint != item.fingerprint:
            raise InputError(f"The data has changed since `{item.job.name}` began. Restore it, or start a new run.")
    reporter.note(f"{len(plan) - len(left)} of {len(plan)} finished before; {len(left)} to go.")
    for item, status in zip(plan, statuses, strict=True):
        if status == "finished":
            tracker.catch_up(item.run)
    return _work_through(folder, name, plan, left, Runner(assembler, tracker, reporter), [])


def _work_through(
    folder: RunFolder | SweepFolder,
    name: str,
    plan: list[Planned],
    left: list[Planned],
    runner: Runner,
    ready: list[Experiment | None],
) -> Results:
    """`ready` holds the first job's experiment, which is popped so that its memory goes when it has run."""
    runner.reporter.sweep_started(len(left))
    interrupted = False
    try:
        for item in left:
            runner.run(item, name, ready.pop() if ready else None)
    except KeyboardInterrupt:
        interrupted = True
    summary = Summary([(item.job, item.run) for item in plan])
    if isinstance(folder, SweepFolder):
        try:
            write_report(summary, folder.path, folder.command())
        except OSError as error:
            runner.reporter.warn(f"Could not write the report ({error.strerror}). Run `gnnrun report` later.")
    return Results(folder.path, summary, interrupted)
