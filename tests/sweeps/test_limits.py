"""What cannot fit is refused before any run exists."""

import time
from pathlib import Path

import pytest
import torch
from helpers import CONFIGS, TINY, assemble

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.progress import ConsoleReporter
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.memory import WORKER_BYTES
from gnnrun.runs.reporter import Reporter
from gnnrun.sweeps.checks import check_jobs
from gnnrun.sweeps.layout import lay_out
from gnnrun.sweeps.runs import Runs

LARGE = "dataset=sbm dataset.size=20000 hidden=1024 layers=4 epochs=1"


@pytest.mark.parametrize("line", ["seed=0,1", "check seed=0,1", "tune lr=0.1,0.2"])
def test_jobs_that_fit_alone_but_not_together_are_refused(gnnrun, monkeypatch, line):
    free = 2 * WORKER_BYTES + 1.5 * assemble(LARGE).need.size
    monkeypatch.setattr("gnnrun.system.memory.shared_free_memory", lambda: free)
    gnnrun(f"check {LARGE} seed=0,1")
    assert "2 jobs at once" in gnnrun(f"{line} {LARGE} jobs=2", status=2).err
    assert not list(Path("outputs").glob("s*/*"))


def test_workers_that_do_not_fit_are_not_started(gnnrun, monkeypatch):
    monkeypatch.setattr("gnnrun.system.memory.shared_free_memory", lambda: 2 * WORKER_BYTES)
    assert "Starting 3 workers" in gnnrun(f"{TINY} 'seed=range(3)' jobs=8", status=2).err


def test_a_failed_allocation_gets_the_short_message(gnnrun, monkeypatch):
    monkeypatch.setattr(ConsoleReporter, "epoch", lambda *arguments: torch.empty(2**55))
    failed = gnnrun(f"{TINY} epochs=1", status=1)
    assert failed.result["error"].startswith("Out of memory")
    assert not (failed.run / "error.txt").exists()


def test_folds_count_towards_the_limit_on_jobs(gnnrun):
    assert "10,000 jobs" in gnnrun(f"{TINY} split=kfold split.folds=100 'seed=range(101)'", status=2).err


def test_the_largest_sweep_is_planned_in_seconds():
    jobs = plan_jobs([*TINY.split(), "split=kfold", "split.folds=100", "seed=range(100)"], CONFIGS)
    started = time.process_time()
    _, plan = lay_out([(item.job, item.fingerprint) for item in check_jobs(jobs, Assembler(), Reporter())])
    assert len(plan) == 10_000
    assert len(Runs(plan, "sweep").setting_numbers) == 1
    assert time.process_time() - started < 20
