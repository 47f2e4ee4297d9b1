"""Nothing in a folder runs without --trust."""

import json
from pathlib import Path

import psutil
import pytest
from helpers import TINY, result_of, spawn

from gnnrun.cli.progress import ConsoleReporter


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)


def plant(folder, *modules):
    """Modules that leave a file called `ran` here if they are imported."""
    trace = str(Path("ran").resolve())
    for module in modules:
        Path(folder, f"{module}.py").write_text(f"open({trace!r}, 'a').write({module!r})\n")


def test_a_parallel_sweep_imports_only_the_users_own_code_and_outlives_its_reader(gnnrun):
    plant(".", "typing", "yaml", "joblib", "pickle", "signal", "torch")
    Path("mine").mkdir()
    Path("mine/blocks.py").write_text(
        "from gnnrun.datasets.synthetic.sbm import BlockModel\nclass Blocks(BlockModel): ...\nprint(1)"
    )
    process = spawn(f"--config-dir mine {TINY} dataset._target_=blocks.Blocks epochs=0 seed=0,1 jobs=2")
    process.stdout.close()
    assert process.wait(240) == 0
    assert [result_of(run)["status"] for run in Path("outputs/runs").iterdir()] == ["finished"] * 2
    assert not Path("ran").exists()


def test_the_ui_imports_nothing_from_outputs_and_keeps_its_store_off_the_command_line(gnnrun):
    gnnrun(f"{TINY} epochs=1")
    plant("outputs", "mlflow", "uvicorn", "sqlalchemy")
    server = spawn("ui output_dir=. --port 0", cwd="outputs")
    try:
        assert any(line.startswith("http://127.0.0.1:") for line in server.stdout)
        children = psutil.Process(server.pid).children(recursive=True)
        assert children
        for child in children:
            assert "mlflow.db" not in " ".join(child.cmdline())
    finally:
        server.terminate()
        server.wait(30)
    assert not Path("ran").exists()


@pytest.fixture
def stopped_search(gnnrun, monkeypatch):
    """The folder of a search that is still to be finished, with a module planted in it."""

    def stop(self, name, row):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "epoch", stop)
        gnnrun(f"tune {TINY} hidden=4,8 epochs=1 trials=2 reruns=2", status=130)
    (folder,) = Path("outputs/searches").resolve().iterdir()
    plant(folder, "planted")
    return folder


def test_a_search_cannot_name_code_in_its_space(gnnrun, stopped_search):
    plant(".", "planted")
    record = json.loads((stopped_search / "search.json").read_text())
    record["bases"][0]["config"]["config_dirs"] = [str(Path.cwd())]
    record["space"] = {"model._target_": {"choices": ["planted.Model"]}}
    (stopped_search / "search.json").write_text(json.dumps(record))
    assert "--trust" in gnnrun("resume", status=2).err
    assert not Path("ran").exists()


def test_a_search_lends_its_recipe_but_no_modules(gnnrun, stopped_search):
    (stopped_search / "experiment").mkdir()
    (stopped_search / "experiment/best.yaml").write_text("# @package _global_\nmodel: {_target_: planted.Model}\n")
    assert "cannot load" in gnnrun(f"--config-dir {stopped_search} experiment=best {TINY}", status=2).err
    assert not Path("ran").exists()


def test_a_run_to_start_from_cannot_choose_the_class(gnnrun):
    run = gnnrun(f"{TINY} epochs=1").run
    Path("mine").mkdir()
    plant("mine", "planted")
    result = result_of(run)
    result["config"]["model"]["_target_ "] = "planted.Model"
    (run / "result.json").write_text(json.dumps(result))
    assert gnnrun(f"--config-dir mine {TINY} epochs=1 init_from={run}").result["status"] == "finished"
    assert not Path("ran").exists()
