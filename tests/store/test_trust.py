"""Nothing in a folder runs without --trust, and no password is shown."""

import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import psutil
import pytest
from helpers import TINY, result_of, spawn

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.tracking.uri import TrackingUri


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.runs.execute.draw_run", lambda *arguments: None)


def plant(folder, *modules):
    """Modules that leave a file called `ran` here if they are imported."""
    for module in modules:
        Path(folder, f"{module}.py").write_text(f"open({str(Path('ran').resolve())!r}, 'a').write({module!r})\n")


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
        assert children and not any("mlflow.db" in word for child in children for word in child.cmdline())
    finally:
        server.terminate()
        server.wait(30)
    assert not Path("ran").exists()


@pytest.fixture
def stopped_search(gnnrun, monkeypatch):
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


@pytest.mark.parametrize(
    "uri",
    [
        "http://bob:Qux@Zap@127.0.0.1:{}",
        "http://bob:Qux/Zap@127.0.0.1:{}",
        "http://bob:Qux#[Zap@127.0.0.1:{}",
        "http://bob:Qux%40%zz Zap@127.0.0.1:{}/mlflow",
        "http://bob:Qux@/Zap@127.0.0.1:{}",
        "http://QuxZap@127.0.0.1:{}",
        "http://127.0.0.1:{}/?token=Qux@Zap",
        "postgresql://bob:Qux@Zap@127.0.0.1:{}/db",
        "unheard-of://bob:Qux?Zap@127.0.0.1:{}/db",
        "unheard-of://127.0.0.1:{}/db?password=Qux%2FZap",
    ],
)
def test_a_password_is_neither_printed_nor_stored(gnnrun, monkeypatch, uri):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(closed.getsockname()[1]))
        trained, ui = gnnrun(f"{TINY} epochs=0"), gnnrun("ui", status=2)
    assert "Could not log" in trained.err and "Cannot open" in ui.err
    stored = b"".join(path.read_bytes() for path in trained.run.iterdir() if path.suffix in (".json", ".yaml", ".txt"))
    for text in (trained.out, trained.err, ui.out, ui.err, stored.decode()):
        assert "Qux" not in text and "Zap" not in text


def test_an_awkward_password_reaches_the_server_whole(gnnrun, monkeypatch):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            logins.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://bob:a/b#c@d%25@127.0.0.1:{server.server_port}")
        gnnrun(f"{TINY} epochs=0")
        server.shutdown()
    assert set(logins) == {"Basic Ym9iOmEvYiNjQGQl"}  # bob:a/b#c@d%


def test_a_secret_is_redacted_in_any_spelling():
    uri = TrackingUri("mysql://bob:p@ss wörd@db:3306/runs?token=t%2Fk")
    assert uri.shown == "mysql://db:3306/runs"
    assert uri.redact("p%40ss%20w%C3%B6rd, p@ss wörd, t/k and t%2fk") == "***, ***, *** and ***"
