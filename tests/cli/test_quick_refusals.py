"""A bad value of a root option is refused before torch is loaded, by the rules that the classes have."""

import subprocess
import sys
import typing

import pytest
from helpers import CONFIGS, TINY

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.startup import one_command
from gnnrun.errors import InputError
from gnnrun.options import MODEL_OPTIONS, TRAINER_OPTIONS
from gnnrun.runs.options.components import Component
from gnnrun.store.user_code.code import UserCode

BAD_LINES = (
    "dropout=2",
    f"{TINY} layers=2,0",
    "check dataset=csv dataset.nodes=nodes.csv skip=residul",
    "lr=-1 seed=x device=gpu",
    "mine.yaml",
    "tune hidden=16,32 epochs=-1",
)


def test_nothing_slow_is_imported_to_refuse_a_value(tmp_path):
    (tmp_path / "mine.yaml").write_text("drop_edge: 1.5")
    script = f"""
import sys
from gnnrun.cli.main import main
for line in {BAD_LINES}:
    assert main(line.split()) == 2, line
    assert "torch" not in sys.modules and (line.startswith("tune") or "numpy" not in sys.modules), line
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for problem in (
        "dropout=2 must",
        "layers=0",
        "Did you mean residual",
        "lr=-1",
        "seed=x",
        "device=gpu",
        "drop_edge",
    ):
        assert problem in done.stderr
    assert "epochs=-1 must" in done.stderr


def is_within(annotation, widest):
    if typing.get_origin(annotation) is typing.Literal:
        return set(typing.get_args(annotation)) <= set(typing.get_args(widest))
    if type(None) in typing.get_args(annotation):
        return is_within(typing.get_args(annotation)[0], widest)
    return annotation == widest


@pytest.mark.parametrize("group", ["model", "task", "trainer"])
def test_no_built_in_class_takes_a_value_that_is_refused_early(group):
    widest = MODEL_OPTIONS | TRAINER_OPTIONS
    for choice in CONFIGS.choices(group):
        (job,) = plan_jobs([f"{group}={choice}"], CONFIGS)
        for key, parameter in Component(job.config, group, UserCode()).parameters.items():
            assert key not in widest or is_within(parameter.annotation, widest[key]), (choice, key)


def test_the_values_of_a_users_class_are_left_to_it(tmp_path):
    (tmp_path / "mine.py").write_text("from gnnrun.models.encoder import Encoder\nclass Model(Encoder): ...")
    with pytest.raises(InputError, match="aggregation=lstm must be"):
        plan_jobs(["model=sage", "aggregation=lstm"], CONFIGS)
    with one_command():
        (job,) = plan_jobs(["model=sage", "aggregation=lstm", "model._target_=mine.Model"], Configs([tmp_path]))
    assert job.config.aggregation == "lstm"
