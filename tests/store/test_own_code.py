"""A run keeps the user's code that it was trained with."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest
from helpers import TINY, result_of

import gnnrun as package
from gnnrun.cli.progress import ConsoleReporter
from gnnrun.inference.reopening import apply_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.store.folders import RunFolder

MODEL = """
from torch import nn

from gnnrun.models.encoder import Encoder, Encoding
from parts.scales import SCALE


class Scaled(Encoder):
    def __init__(self, in_channels: int, out_channels: int):
        super().__init__()
        self.linear = nn.Linear(in_channels, out_channels)

    def forward(self, graph):
        import lazy

        out = self.linear(graph.x) * SCALE * lazy.FACTOR
        return Encoding(out, [out])
"""
FILES = {
    "scaled.py": MODEL,
    "lazy.py": "FACTOR = 1\n",
    "parts/__init__.py": "",
    "parts/scales.py": "from .base import SCALE\n",
    "parts/base.py": "SCALE = 1\n",
    "unrelated.py": "raise SystemExit\n",
    ".venv/site-packages/large.py": "",
    "model/scaled.yaml": "_target_: scaled.Scaled\n",
}
LINE = f"{TINY} model=scaled epochs=2"


@pytest.fixture(autouse=True)
def mine(monkeypatch):
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])
    for name, text in FILES.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)


def edit_the_originals():
    """Makes the model's output six times as large."""
    Path("mine/lazy.py").write_text("FACTOR = 3\n")
    Path("mine/parts/base.py").write_text("SCALE = 2\n")


def copied(folder):
    code = folder / "code"
    return {path.relative_to(code).as_posix(): path.read_text() for path in code.rglob("*") if path.is_file()}


def predictions(run):
    return (run / "predictions.csv").read_text()


def assert_predicts_as_it_did(gnnrun, run):
    gnnrun(f"predict {run} --trust --force --out again.csv")
    assert Path("again.csv").read_text() == predictions(run)


def test_a_run_predicts_with_its_copy_and_only_with_trust(gnnrun):
    run = gnnrun(f"--config-dir mine {LINE}").run
    used = ("scaled.py", "lazy.py", "parts/__init__.py", "parts/scales.py", "parts/base.py")
    edit_the_originals()
    assert_predicts_as_it_did(gnnrun, run)
    shutil.rmtree("mine")
    assert_predicts_as_it_did(gnnrun, run)
    assert copied(run) == {name: FILES[name] for name in used}
    assert "--trust" in gnnrun(f"predict {run} --out none.csv", status=2).err


def test_a_damaged_copy_is_made_up_for_only_by_an_unchanged_original(gnnrun):
    run = gnnrun(f"--config-dir mine {LINE}").run
    (run / "code/lazy.py").write_text("")
    assert_predicts_as_it_did(gnnrun, run)
    edit_the_originals()
    assert "not the code" in gnnrun(f"predict {run} --trust --out none.csv", status=2).err


def test_one_process_trains_and_opens_two_versions(gnnrun, monkeypatch):
    monkeypatch.syspath_prepend("mine")
    callers = importlib.import_module("lazy")
    try:
        first = package.run(*LINE.split(), config_dir="mine", quiet=True).folder
        edit_the_originals()
        second = package.run(*LINE.split(), config_dir="mine", quiet=True).folder
        assert sys.modules["lazy"] is callers
        assert "scaled" not in sys.modules
        assert predictions(first) != predictions(second)
        assert copied(second)["lazy.py"] == "FACTOR = 3\n"

        opened = [apply_run(SavedRun(RunFolder(run), trust=True), {}, warn=print) for run in (first, second)]
        for applied, factor in zip(opened, (1, 6), strict=True):
            graph = applied.data.graph
            encoder = applied.model.encoder
            assert encoder(graph).output.allclose(encoder.linear(graph.x) * factor)
        assert gnnrun("report", first, second).out.split()[0] == "code"
    finally:
        sys.modules.pop("lazy", None)


@pytest.mark.parametrize("line", [f"{LINE} seed=0,1", f"tune {LINE} lr=0.1,0.2 trials=2 reruns=2"])
def test_jobs_that_have_not_started_use_the_copy(gnnrun, monkeypatch, line):
    def stop(self, name, epochs):
        raise KeyboardInterrupt

    expected = [predictions(run) for run in gnnrun(line, "--config-dir", "mine").runs]
    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "run_started", stop)
        begun = gnnrun(line, "--config-dir", "mine", status=130).runs
    shutil.rmtree("mine")
    assert "--trust" in gnnrun("resume", status=2).err
    resumed = gnnrun("resume --trust").runs
    assert [predictions(run) for run in begun + resumed] == expected


def test_a_module_named_at_run_time_is_copied(gnnrun):
    by_name = MODEL.replace("import lazy", "lazy = __import__('importlib').import_module('la' + 'zy')")
    Path("mine/scaled.py").write_text(by_name)
    run = gnnrun(f"--config-dir mine {LINE}").run
    shutil.rmtree("mine")
    assert_predicts_as_it_did(gnnrun, run)


def test_an_installed_module_that_differs_is_named(gnnrun, monkeypatch):
    Path("site").mkdir()
    Path("site/installed_model.py").write_text(MODEL)
    Path("mine/model/scaled.yaml").write_text("_target_: installed_model.Scaled\n")
    monkeypatch.syspath_prepend("site")
    try:
        run = gnnrun(f"--config-dir mine {LINE}").run
        assert list(result_of(run)["code"]["installed"]) == ["installed_model"]
        assert "edited" not in gnnrun(f"predict {run} --trust --out same.csv").out
        Path("site/installed_model.py").write_text(MODEL + "\n# A later release.\n")
        assert "installed_model has been edited" in gnnrun(f"predict {run} --trust --out other.csv").out
    finally:
        sys.modules.pop("installed_model", None)
