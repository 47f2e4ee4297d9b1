"""What Tab offers."""

import subprocess
import sys
from pathlib import Path

import pytest

from gnnrun.cli.main import HELP


@pytest.fixture
def offered(gnnrun, monkeypatch):
    def after(line):
        monkeypatch.setenv("COMP_LINE", line)
        return gnnrun("-sc query=bash").out.split()

    return after


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("gnnrun pre", ["predict"]),
        ("gnnrun trai", ["trainer.", "trainer="]),
        ("gnnrun trainer.pro", ["trainer.processes="]),
        ("gnnrun check model=lig", ["model=lightgcn"]),
        ("gnnrun model=gcn,gatv", ["model=gcn,gatv2"]),
        ("gnnrun model=lightgcn task.lik", ["task.liked_from="]),
        ("gnnrun layers=2,16 dataset=csv,npz dataset.ti", ["dataset.time="]),
        ("gnnrun refit=", ["refit=false", "refit=true"]),
        ("gnnrun skip=r", ["skip=residual"]),
        ("gnnrun device=c", ["device=cpu", "device=cuda"]),
        ("gnnrun lr=", []),
        ("gnnrun output_dir=", ["output_dir=outputs/"]),
        ("gnnrun tune tria", ["trials="]),
        ("gnnrun hydra/launcher=submitit_slurm hydra.launcher.part", ["hydra.launcher.partition="]),
        ("gnnrun predict somewhere --em", ["--embeddings"]),
        ("gnnrun report somewhere --format ", ["csv", "latex", "markdown"]),
        ("gnnrun list co", ["conv"]),
        ("gnnrun model=nonsense lay", []),
    ],
)
def test_commands_options_and_values(offered, line, expected):
    assert offered(line) == expected


def test_the_users_own_choices_and_files(offered):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/zebra.yaml").write_text("# @package _global_\nmodel: {_target_: missing.Zebra, stripes: 3}\n")
    assert offered("gnnrun --config-dir mine model=z") == ["model=zebra"]
    assert offered("gnnrun --config-dir mine model=zebra model.st") == ["model.stripes="]
    assert offered("gnnrun dataset=csv dataset.nodes=mine/") == ["dataset.nodes=mine/model/"]


def test_bash_completes_a_line_and_runs_nothing_that_a_file_is_named():
    for name in ("nodes.csv", "n$(touch${IFS}ran).csv"):
        Path(name).touch()
    script = f"""
        PATH={Path(sys.executable).parent}:$PATH
        eval "$(gnnrun -sc install=bash)"
        COMP_LINE="gnnrun check dataset.nodes=n" COMP_CWORD=2 hydra_bash_completion
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True) == "dataset.nodes=nodes.csv\n"
    assert not Path("ran").exists()


def test_the_help_fits_a_terminal_of_80_columns():
    assert max(map(len, HELP.splitlines())) <= 80
