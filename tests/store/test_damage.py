"""A damaged file, a full disk or Ctrl-C costs as little as it can."""

import contextlib
import errno
import json
import os
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from helpers import TINY, result_of

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.reports.plots.sweep import draw_sweep
from gnnrun.runs import execute
from gnnrun.store import integrity

SEARCH = f"tune {TINY} 'lr=interval(0.001,0.1)' epochs=3 trials=4 reruns=2"


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    """They take longer than these runs. `report RUN` still draws."""
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])
    monkeypatch.setattr(execute, "draw_here", lambda *arguments: None)


def as_format_1(run):
    kept = {key: value for key, value in result_of(run).items() if key not in ("files", "split", "data_files")}
    (run / "result.json").write_text(json.dumps(kept | {"format": 1}))
    (run / "job.json").unlink()
    (run / "predictions.parquet").unlink()


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


@pytest.mark.parametrize("name", ["result.json", *integrity.RECORD])
def test_a_damaged_file_costs_one_run_which_resume_redoes(gnnrun, name):
    done = gnnrun(f"{TINY} epochs=3 seed=0,1")
    hurt, other = done.runs
    predictions = (hurt / "predictions.csv").read_text()
    written = (other / "result.json").stat().st_mtime_ns
    cut(hurt / name)
    assert name in gnnrun("report").err
    assert "1 to go" in gnnrun("resume").out
    assert (hurt / "predictions.csv").read_text() == predictions
    assert not gnnrun("report").err
    assert (other / "result.json").stat().st_mtime_ns == written


def test_every_command_gets_past_damage_in_a_run_without_checksums(gnnrun, monkeypatch):
    done = gnnrun(f"{TINY} epochs=3 layers=1,2")
    run = done.runs[0]
    as_format_1(run)
    assert not gnnrun("report").err
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", draw_sweep)
    names = [name for name in integrity.RECORD if name != "predictions.parquet"]
    for name in names:
        cut(run / name)
    (run / "history.csv").write_bytes(b"")
    for line in ("report", f"report {run}"):
        said = gnnrun(line).err
        assert [name for name in names if name not in said] == []
    assert "gnnrun resume" in gnnrun(f"predict {run} --out p.csv", status=2).err
    (run / "result.json").write_text("")
    assert "result.json" in gnnrun("report", *done.runs).err
    gnnrun(f"resume {run}")
    gnnrun(f"predict {run} --out p.csv")
    as_format_1(run)
    rows = (run / "predictions.csv").read_text().splitlines(keepends=True)
    (run / "predictions.csv").write_text("".join(rows[:-1]))
    gnnrun(f"resume {run}")
    assert (run / "predictions.csv").read_text() == "".join(rows)


def test_a_result_with_a_key_missing_is_damaged(gnnrun):
    run = gnnrun(f"{TINY} epochs=2").run
    whole = result_of(run)
    lacking = [{key: value for key, value in whole.items() if key != lost} for lost in ("status", "score", "config")]
    for result in [*lacking, whole | {"metrics": {}}, whole | {"config": {"seed": 0}}, []]:
        (run / "result.json").write_text(json.dumps(result))
        assert "damaged" in gnnrun(f"predict {run} --out p.csv", status=2).err
    gnnrun("resume")
    assert result_of(run)["metrics"]["test/accuracy"] == whole["metrics"]["test/accuracy"]


@pytest.mark.parametrize("keep", [500, None], ids=["cut", "not a checkpoint"])
def test_a_damaged_checkpoint_starts_the_run_again(gnnrun, keep):
    run = gnnrun(f"{TINY} epochs=3").run
    history = (run / "history.csv").read_text()
    (run / "result.json").write_text(json.dumps(result_of(run) | {"status": "interrupted"}))
    (run / "checkpoint.pt").write_bytes((run / "weights.pt").read_bytes()[:keep])
    assert "starts again" in gnnrun("resume").out
    assert (run / "history.csv").read_text() == history


def test_results_are_on_the_disk_before_the_run_is_called_finished(gnnrun, monkeypatch):
    synced = set()

    def sync(descriptor):
        if all(result_of(run)["status"] != "finished" for run in Path("outputs/runs").iterdir()):
            synced.add(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", sync)
    run = gnnrun(f"{TINY} epochs=1").run
    assert {(run / name).stat().st_ino for name in (*integrity.RECORD, "result.json", ".")} <= synced


def trial_states():
    (folder,) = Path("outputs/searches").iterdir()
    return pd.read_csv(folder / "trials.csv")["state"].tolist()


def test_a_search_goes_on_after_a_full_disk(gnnrun, monkeypatch):
    def fill_up(descriptor):
        journal = next(Path().glob("outputs/searches/*/trials.log"), None)
        if journal and journal.read_text().count("intermediate_value") == 5:
            journal.write_bytes(journal.read_bytes()[:-9])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        assert "The disk is full" in gnnrun(SEARCH, status=1).err
    (folder,) = Path("outputs/searches").iterdir()
    (folder / "trials.log.lock").symlink_to("trials.log")  # What 0.1.0 left behind when it was killed.
    gnnrun(f"{TINY} epochs=1")
    assert len(gnnrun("resume").runs) == 2
    assert trial_states() == ["complete"] * 4


@pytest.mark.parametrize("becomes", [None, RuntimeError("did not possess lock")], ids=["dropped", "replaced"])
def test_ctrl_c_stops_a_search_even_if_a_library_swallows_it(gnnrun, monkeypatch, becomes):
    def swallow(self, name, row):
        if name == "trial 2":
            with contextlib.suppress(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
            if becomes:
                raise becomes

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts out ignoring it.
    try:
        with monkeypatch.context() as patch:
            patch.setattr(ConsoleReporter, "epoch", swallow)
            gnnrun(SEARCH, status=130)
    finally:
        signal.signal(signal.SIGINT, before)
    assert trial_states() == ["complete"]
    gnnrun("resume")
    assert trial_states() == ["complete"] * 4


def test_a_search_plans_its_winner_again_if_that_sweep_is_lost(gnnrun):
    shutil.rmtree(gnnrun(SEARCH).sweep)
    assert len(gnnrun("resume").runs) == 2


def test_a_report_prints_its_table_where_it_cannot_write(gnnrun, monkeypatch):
    def refuse(*arguments, **keywords):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    done = gnnrun(f"{TINY} epochs=1 layers=1,2")
    monkeypatch.setattr(Path, "replace", refuse)
    for folders in ([], done.runs[:1], done.runs):
        shown = gnnrun("report", *folders)
        assert "test accuracy" in shown.out and "Report:" not in shown.out and "could not be written" in shown.err
