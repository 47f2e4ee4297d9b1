"""From a command line and config files to jobs."""

from pathlib import Path

import hydra
import pytest
from helpers import CONFIGS, TINY

from gnnrun.cli.config.configs import ALL_GROUPS, Configs
from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.errors import InputError
from gnnrun.runs.options.components import load_components


@pytest.mark.parametrize("name", CONFIGS.choices("experiment"))
def test_every_recipe_composes_into_valid_jobs(name):
    jobs = plan_jobs([f"experiment={name}"], CONFIGS)
    assert all(load_components(job.config) for job in jobs)
    assert len({job.name for job in jobs}) == len(jobs)


def test_the_command_line_wins_over_an_experiment():
    jobs = plan_jobs(["experiment=depth", "variant=plain,concat", "layers=3", "hidden=5", "seed=7"], CONFIGS)
    values = [(job.config.skip, job.config.layers, job.config.hidden, job.config.seed) for job in jobs]
    assert values == [("none", 3, 5, 7), ("concat", 3, 5, 7)]


def test_a_glob_sweeps_over_config_files():
    jobs = plan_jobs(["model=glob(gat*)"], CONFIGS)
    assert [job.config.model.choice for job in jobs] == ["gat", "gated_gcn", "gatv2"]


def test_a_config_folder_may_have_any_name():
    folder = Path("my, 'own' (files)")
    (folder / "experiment").mkdir(parents=True)
    (folder / "experiment" / "mine.yaml").write_text("# @package _global_\nlayers: 9")
    (job,) = plan_jobs(["experiment=mine"], Configs([str(folder)]))
    assert job.config.layers == 9


def test_a_caller_keeps_the_hydra_that_it_is_using():
    Path("theirs.yaml").write_text("answer: 42")
    with hydra.initialize_config_dir(str(Path.cwd()), version_base="1.3"):
        (job,) = plan_jobs(["model=sage"], Configs([]))
        assert job.config.model.choice == "sage"
        assert hydra.compose("theirs") == {"answer": 42}


def test_a_config_file_that_would_be_ignored_is_refused(gnnrun):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/gcn.yaml").write_text("layers: 9")
    Path("mine/model/other.yml").write_text("layers: 9")
    assert "built-in" in gnnrun("-cd mine model=gcn", status=2).err
    assert "end in .yaml" in gnnrun("-cd mine model=other", status=2).err


def test_list_describes_every_choice(gnnrun):
    lines = [line.split() for line in gnnrun("list").out.splitlines()]
    assert [words[0] for words in lines if len(words) == 1] == [f"{group}=" for group in ALL_GROUPS]
    assert len(lines) == sum(1 + len(CONFIGS.choices(group)) for group in ALL_GROUPS)


def test_hydras_flags_keep_working(gnnrun):
    assert "layers: 7" in gnnrun("--cfg job layers=7 hydra/launcher=submitit_slurm").out
    assert len(gnnrun(f"{TINY} epochs=1 -m seed=0,1").runs) == 2
    assert "complete " in gnnrun("-sc install=bash").out


def test_slurm_takes_the_options_of_hydras_launcher(monkeypatch):
    monkeypatch.setenv("PROJECT", "graphs")
    settings = ["partition=7", "account=${oc.env:PROJECT}", "setup=['module load cuda']"]
    arguments = ["lr=0.1", "jobs=3", "hydra/launcher=submitit_slurm", "+hydra.launcher.additional_parameters.nice=5"]
    others, launch = split_launch_options([*arguments, *(f"hydra.launcher.{setting}" for setting in settings)])
    assert others == ["lr=0.1"]
    assert launch.workers == 0
    assert launch.slurm.model_dump(exclude_defaults=True) == {
        "partition": "7",
        "account": "graphs",
        "setup": ["module load cuda"],
        "additional_parameters": {"nice": 5},
        "array_parallelism": 3,
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hydra/launcher=ray", "Run on this machine with jobs=N"),
        ("hydra.launcher.partition=gpu", "hydra/launcher=submitit_slurm"),
        ("hydra/launcher=submitit_slurm hydra.launcher.partion=gpu", "Did you mean partition"),
        ("hydra/launcher=submitit_slurm hydra.launcher.mem_gb=lots", "mem_gb: Input should be a valid integer"),
        ("hydra/launcher=submitit_slurm hydra.launcher.partition=a,b", "takes one value"),
    ],
)
def test_bad_launch_options_are_refused(line, message):
    with pytest.raises(InputError, match=message):
        split_launch_options(line.split())
