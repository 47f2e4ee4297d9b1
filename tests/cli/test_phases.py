"""A phase that takes long is shown while it lasts."""

import re
import time

import pytest
from helpers import TINY

from gnnrun.datasets.synthetic.sbm import BlockModel
from gnnrun.tasks.node import NodeTask


@pytest.fixture
def slowly(monkeypatch):
    for name in ("SECONDS_BETWEEN_LOOKS", "SECONDS_BEFORE_A_BAR", "SECONDS_BETWEEN_LINES"):
        monkeypatch.setattr(f"gnnrun.cli.phases.{name}", 0.05)

    def delay(owner, name):
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given, **named: (time.sleep(0.4), method(*given, **named))[1])

    return delay


def test_a_log_gets_a_line_for_each_long_phase(gnnrun, slowly):
    slowly(BlockModel, "read")
    slowly(NodeTask, "loss")
    slowly(NodeTask, "evaluate")
    lines = gnnrun(f"{TINY} epochs=1 trainer=sampled trainer.batch_size=40").err
    assert re.search(r"reading the data: \d s so far", lines)
    assert re.search(r"epoch 1: step 2 of 2, \d s so far", lines)
    assert "scoring: " in lines
    assert "reading the data: " in gnnrun(f"check {TINY}").err


def test_a_terminal_gets_a_bar(gnnrun, slowly, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    slowly(BlockModel, "read")
    done = gnnrun(f"{TINY} epochs=1")
    assert "reading the data" in done.out
    assert "so far" not in done.err
