"""A sweep draws the first run of each setting, and `gnnrun report RUN` any other."""

import re

from helpers import TINY

from gnnrun.store.built_graph import BuiltGraph


def plots_of(run):
    return {path.name for path in run.glob("*.png")}


def test_a_later_run_is_drawn_when_asked_and_again_when_it_is_trained_again(gnnrun):
    done = gnnrun(f"{TINY} layers=1,2 seed=0,1 epochs=1")
    runs = done.runs
    all_plots = {"curves.png", "depth.png", "embeddings.png"}
    assert [plots_of(run) for run in runs] == [all_plots, set(), all_plots, set()]

    later = runs[1]
    gnnrun(f"report {later}")
    assert plots_of(later) == all_plots
    page = (later / "report.html").read_text()
    assert re.findall(r'src="([^,"]*)', page) == ["data:image/png;base64"] * 3

    (later / "weights.pt").unlink()
    (later / "curves.png").write_text("out of date")
    gnnrun(f"resume {done.sweep}")
    assert (later / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_damaged_graph_is_left_out(tmp_path):
    assert BuiltGraph.load(tmp_path) is None
    for content in (b"", b"PK\x03\x04 cut short", b"overwritten"):
        (tmp_path / "graph.npz").write_bytes(content)
        assert BuiltGraph.load(tmp_path) is None
