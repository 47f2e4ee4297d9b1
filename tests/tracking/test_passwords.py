"""A password in MLFLOW_TRACKING_URI reaches the server, and nothing else."""

import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from helpers import TINY

from gnnrun.tracking.stores.uri import TrackingUri


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)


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
        trained = gnnrun(f"{TINY} epochs=0")
        ui = gnnrun("ui", status=2)
    assert "Could not log" in trained.err
    assert "Cannot open" in ui.err

    stored = [path.read_text("utf-8") for path in trained.run.iterdir() if path.suffix in (".json", ".yaml", ".txt")]
    for text in (trained.out, trained.err, ui.out, ui.err, *stored):
        assert "Qux" not in text
        assert "Zap" not in text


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
