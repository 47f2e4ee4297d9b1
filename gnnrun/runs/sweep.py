"""Starting and resuming a list of jobs."""

import contextlib
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.checks import check_jobs
from gnnrun.runs.execute import execute
from gnnrun.runs.folders import Planned, Result, RunFolder, SweepFolder, new_stamp, slug
from gnnrun.runs.job import IN_SWEEP, Job, spell
from gnnrun.runs.launching import Bench, Launcher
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


@dataclass(frozen=True)
class Runs:
    """The runs of a sweep, as work for a launcher. `attempt` tells this command's results from an earlier one's."""

    plan: list[Planned]
    sweep: str
    attempt: int = field(default_factory=time.time_ns)

    def __call__(self, index: int, bench: Bench) -> None:
        settings = list(dict.fromkeys(spell(item.job.setting) for item in self.plan))
        origin = {
            "sweep": self.sweep,
            "setting": settings.index(spell(self.plan[index].job.setting)),
            "attempt": self.attempt,
        }
        execute(self.plan[index], origin, bench)

    def size(self, index: int) -> float:
        config = self.plan[index].job.config
        return config["epochs"] * (config["layers"] or 1) * (config["hidden"] or 1)

    def is_over(self, index: int) -> bool:
        result = self.plan[index].run.result() if self.plan[index].run.exists else {}
        return result.get("attempt") == self.attempt and result["status"] in ("finished", "failed")

    def settle(self, index: int, bench: Bench, killed: bool) -> None:
        if not (run := self.plan[index].run).exists:
            return
        if (result := run.result())["status"] == "interrupted":
            result |= (
                {"status": "failed", "error": "Its worker was killed, perhaps for want of memory."} if killed else {}
            )
            with contextlib.suppress(OSError):
                run.write_result(result)
            bench.reporter.run_ended(result)
        bench.tracker.catch_up(run)

    def announce(self, index: int, reporter: Reporter) -> None:
        reporter.run_ended(self.plan[index].run.result())


def start(jobs: list[Job], command: str, launcher: Launcher, reporter: Reporter) -> Results:
    assembler = Assembler()
    with launcher.getting_ready(len(jobs)):
        folder, plan = lay_out(check_jobs(jobs, assembler, reporter), command)
    bench = Bench(assembler, Tracker(Path(jobs[0].config["output_dir"]), reporter.warn), reporter)
    return _work_through(folder, Runs(plan, folder.path.name), list(range(len(plan))), launcher, bench)


def lay_out(checked: list[tuple[Job, str]], command: str) -> tuple[RunFolder | SweepFolder, list[Planned]]:
    """Names each job's folder and, for several jobs, writes the sweep's."""
    config, stamp, count = checked[0][0].config, new_stamp(), len(checked)
    output_dir = Path(config["output_dir"])
    numbers = [f"{number:0{len(str(count))}}-" for number in range(1, count + 1)] if count > 1 else [""]
    plan = [
        Planned(job, RunFolder(output_dir / "runs" / f"{stamp}-{number}{slug(job.name)}"), fingerprint)
        for number, (job, fingerprint) in zip(numbers, checked, strict=True)
    ]
    plan = [_with_source(item, plan) for item in plan]
    about = config["experiment"] or "-".join(dict.fromkeys(item.job.choice("dataset") for item in plan))
    sweep = SweepFolder(output_dir / "sweeps" / f"{stamp}-{slug(about)}")
    try:
        (output_dir / "runs").mkdir(parents=True, exist_ok=True)
        if count > 1:
            sweep.write_plan(plan, command)
    except OSError as error:
        raise InputError(f"Cannot write to {output_dir} ({error.strerror}). Give another output_dir=FOLDER.") from error
    return sweep if count > 1 else plan[0].run, plan


def resume(folder: RunFolder | SweepFolder, trust: bool, launcher: Launcher, reporter: Reporter) -> Results:
    """Finished runs are kept, and the rest go on from their last checkpoint."""
    if isinstance(folder, SweepFolder):
        plan, name = folder.plan(), folder.path.name
    else:
        result = folder.result()
        plan, name = [Planned(folder.job(), folder, result["data_fingerprint"])], result["sweep"]
    statuses = [item.run.result()["status"] if item.run.exists else "not started" for item in plan]
    if "running" in statuses:
        raise InputError(f"{folder.path} is being run by another process. Wait for it, or stop it first.")
    left = [index for index, status in enumerate(statuses) if status != "finished"]
    bench = Bench(Assembler(), Tracker(folder.output_dir, reporter.warn), reporter)
    for item in (plan[index] for index in left):
        require_trust(item.job.config, trust)
        if bench.assembler.record(item.job.config).fingerprint != item.fingerprint:
            raise InputError(f"The data has changed since `{item.job.name}` began. Restore it, or start a new run.")
    if len(left) < len(plan):
        reporter.note(f"{len(plan) - len(left)} of {len(plan)} finished before; {len(left)} to go.")
    for item, status in zip(plan, statuses, strict=True):
        if status == "finished":
            bench.tracker.catch_up(item.run)
    return _work_through(folder, Runs([_in_place(item, plan) for item in plan], name), left, launcher, bench)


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
            return _starting_from(item, source)
    raise InputError(
        f"init_from={config['init_from']} needs the variant {name} earlier in the same sweep. Add it to variant=."
    )


def _source(item: Planned, plan: list[Planned]) -> Planned | None:
    """The run of the same sweep that this one starts from."""
    name = item.job.config["init_from"] and Path(item.job.config["init_from"]).name
    return next((other for other in plan if other.run.path.name == name), None) if name else None


def _in_place(item: Planned, plan: list[Planned]) -> Planned:
    """The outputs folder may have moved since the sweep began."""
    return _starting_from(item, source) if (source := _source(item, plan)) else item


def _starting_from(item: Planned, source: Planned) -> Planned:
    return replace(item, job=replace(item.job, config=item.job.config | {"init_from": str(source.run.path)}))


def _work_through(
    folder: RunFolder | SweepFolder, runs: Runs, left: list[int], launcher: Launcher, bench: Bench
) -> Results:
    bench.reporter.sweep_started(len(left))
    interrupted = False
    try:
        while left:  # In waves, so that no run starts beside the one that it starts from.
            waiting = [runs.plan[index] for index in left]
            wave = [index for index in left if _source(runs.plan[index], waiting) is None]
            launcher.run(runs, wave, bench)
            left = sorted(set(left) - set(wave))
    except KeyboardInterrupt:
        interrupted = True
    summary = Summary([(item.job, item.run) for item in runs.plan])
    if isinstance(folder, SweepFolder):
        try:
            write_report(summary, folder.path, folder.command())
        except OSError as error:
            bench.reporter.warn(f"Could not write the report ({error.strerror}). Run `gnnrun report` later.")
    return Results(folder.path, summary, interrupted)
