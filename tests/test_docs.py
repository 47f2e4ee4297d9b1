"""Follows each page from the top: writes the files that it shows, and runs its commands, with few epochs."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import sample_files
from helpers import CONFIGS, ROOT

from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.main import COMMANDS
from gnnrun.runs.components import load_components

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r'<!-- files: (.*?) -->|^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
REAL_DATA = os.environ.get("GNNRUN_DATA")


def shortened(words):
    """Commands that train get two epochs, and a recipe gets one seed."""
    if (words and words[0] in COMMANDS and words[0] != "tune") or {"--cfg", "--help", "epochs=0"} & set(words):
        return words
    keys = {word.partition("=")[0] for word in words}
    fewer = ["seed=0"] * ("experiment" in keys and "seed" not in keys) + ["layers=2"] * (words == ["experiment=depth"])
    return [word for word in words if not word.startswith("epochs=")] + ["epochs=2", *fewer]


def can_run_here(words):
    """A command that needs a cluster, or public data that is not here, has its options checked instead."""
    on_cluster = any(word.startswith("hydra/launcher") for word in words)
    if on_cluster or any(re.match(r"experiment=|dataset=(cora|mutag|dsads)", word) for word in words):
        assert all(load_components(job.config) for job in plan_jobs(split_launch_options(words)[0], CONFIGS))
        return bool(REAL_DATA) and not on_cluster
    return words != ["ui"]  # It serves until it is stopped, and has a test of its own.


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "\ngnnrun " in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_the_commands_of_a_page_work(gnnrun, page, monkeypatch):
    monkeypatch.setenv("GNNRUN_DATA", REAL_DATA or "no-data")
    sample_files.network()
    np.savez(
        "graph.npz",
        x=np.random.default_rng(0).random((30, 2)),
        y=np.arange(30) % 2,
        edge_index=np.arange(30).reshape(2, -1),
    )
    latest = {"RUN": "", "SWEEP": ""}
    for files, language, name, body in BLOCK.findall(page.read_text("utf-8")):
        for maker in files.split():
            getattr(sample_files, maker)()
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(body)
        elif language == "python":
            exec(body, {})
        for line in body.splitlines() if language == "sh" else []:
            program, *words = shlex.split(
                line.replace("RUN", latest["RUN"]).replace("SWEEP", latest["SWEEP"]), comments=True
            )
            if (
                program in ("gnnrun", "scripts/run")
                and can_run_here(words)
                and (done := gnnrun("", *shortened(words))).runs
            ):
                latest["RUN"] = str(done.runs[-1])
                latest |= {"SWEEP": str(done.sweep)} if len(done.runs) > 1 else {}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
