"""Paths and names are taken as typed, because the classes that take them say so in their signatures."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest
import yaml
from helpers import CONFIGS

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.marks import mark_of
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.config.quoting import Mark
from gnnrun.cli.startup import one_command
from gnnrun.options import Count, FilePath, Name, Names, Text

RING = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.options import FilePath, Name

with Path("imports.txt").open("a") as log:
    log.write("imported\\n")


@dataclass
class Ring(Dataset):
    nodes: int
    sheet: FilePath | None = None
    column: Name | None = None

    def read(self):
        Path("column.txt").write_text(repr(self.column))
        nodes = np.arange(self.nodes)
        features = ArrayFeatures(nodes[:, None] % 2 + np.random.default_rng(0).normal(size=(self.nodes, 1)))
        links = Links(np.stack([nodes, np.roll(nodes, 1)]))
        return Network(ids=numbered(self.nodes), features=features, labels=Labels.of(nodes % 2), links=links)
"""


@pytest.fixture
def ring():
    """A user's own data set, which notes each time that it is imported."""
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/ring.py").write_text(RING)
    Path("mine/dataset/ring.yaml").write_text("{_target_: ring.Ring, nodes: 40, sheet: null, column: null}")


def values_of(key, *arguments, configs=CONFIGS):
    return [job.config.flatten()[key] for job in plan_jobs(list(arguments), configs)]


@pytest.mark.parametrize(
    ("hint", "mark"),
    [
        (Count | None, None),
        (FilePath | None, Mark(Text.PATH)),
        (Names, Mark(Text.NAMES, takes_list=True)),
        (Name | list[str] | None, Mark(Text.NAME, takes_list=True)),
        (Annotated[str | int | None, Text.NAME], Mark(Text.NAME)),
        (dict[Name, int], None),
    ],
)
def test_a_mark_is_found_inside_unions(hint, mark):
    assert mark_of(hint) == mark


@pytest.mark.parametrize(
    ("key", "text", "values"),
    [
        ("dataset.label", "2024", ["2024"]),
        ("dataset.label", "price (net), a=b", ["price (net), a=b"]),
        ("dataset.label", "${HOME}", ["${HOME}"]),
        ("dataset.label", "[a,b c]", [["a", "b c"]]),
        ("dataset.label", "choice(a,b)", ["a", "b"]),
        ("dataset.label", "null", [None]),
        ("dataset.id", "[key]", ["[key]"]),
        ("dataset.features", "a,1", [["a", "1"]]),
        ("dataset.features", "['a,b',c]", [["a,b", "c"]]),
        ("dataset.features", "choice(a,b)", [["a"], ["b"]]),
        ("dataset.missing", "NA,-999,1e3,inf", [["NA", -999, 1000, "inf"]]),
        ("task.positive", "true", ["true"]),
        ("dataset.header", "true,false", [True, False]),
    ],
)
def test_names_are_taken_as_typed(key, text, values):
    assert values_of(key, "dataset=csv", f"{key}={text}") == values


def test_paths_become_absolute_and_a_swept_one_is_known_by_its_name():
    jobs = plan_jobs(["dataset=csv", "dataset.nodes=choice(a/x.csv,b/y.csv)", "dataset.edges=1,2.csv"], CONFIGS)
    assert [job.swept for job in jobs] == [{"dataset.nodes": "x.csv"}, {"dataset.nodes": "y.csv"}]
    assert jobs[0].config.dataset.options["nodes"] == str(Path.cwd() / "a" / "x.csv")
    assert jobs[0].config.dataset.options["edges"] == str(Path.cwd() / "1,2.csv")


def test_a_users_own_class_is_read_by_its_marks_and_not_by_its_names(ring):
    arguments = ["dataset=ring", "dataset.nodes=20,30", "dataset.sheet=a,b.csv", "dataset.column=7"]
    with one_command():
        jobs = plan_jobs(arguments, Configs(["mine"]))
    sheet = str(Path.cwd() / "a,b.csv")
    assert [job.config.dataset.options for job in jobs] == [
        {"nodes": 20, "sheet": sheet, "column": "7"},
        {"nodes": 30, "sheet": sheet, "column": "7"},
    ]


def test_an_option_called_path_is_one_without_a_mark(ring):
    source = Path("mine/ring.py")
    source.write_text(source.read_text().replace("column: Name | None = None", "column: str = ''\n    path: str = ''"))
    with one_command():
        (job,) = plan_jobs(["dataset=ring", "+dataset.path=a,b.csv"], Configs(["mine"]))
    assert job.config.dataset.options["path"] == str(Path.cwd() / "a,b.csv")


def test_a_saved_runs_marks_are_read_only_with_trust(gnnrun, ring):
    run = gnnrun("-cd mine dataset=ring dataset.column=a epochs=1").run
    assert Path("imports.txt").read_text() == "imported\n"
    assert "--trust" in gnnrun(f"predict {run} dataset.column=1,2 --out p.csv", status=2).err
    assert Path("imports.txt").read_text() == "imported\n"
    gnnrun(f"predict {run} dataset.column=1,2 --out p.csv --trust")
    assert Path("column.txt").read_text() == "'1,2'"


def test_showing_a_config_imports_none_of_the_users_code(gnnrun, ring):
    shown = gnnrun("--cfg job -cd mine dataset=ring dataset.nodes=9 task.positive=1").out
    config = yaml.safe_load(shown)
    assert config["dataset"]["nodes"] == 9
    assert config["task"]["positive"] == "1"
    assert not Path("imports.txt").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["list"],
        ["dataset=csv", "dataset.nodes=a.csv", "dataset.lable=topic"],
        ["tune", "dataset=csv", "dataset.nodes=a.csv", "hiden=4,8"],
        ["check", "output_dir=a", "model=gnc"],
    ],
)
def test_a_typo_and_the_list_load_nothing_slow(arguments):
    script = (
        f"import sys; from gnnrun.cli.main import main; main({arguments}); "
        "print([name for name in ('torch', 'pandas', 'pydantic') if name in sys.modules])"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown.endswith("[]\n")
