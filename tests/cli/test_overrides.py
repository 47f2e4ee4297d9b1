"""A job's overrides, and the options that label it in MLflow."""

import pytest
from helpers import CONFIGS
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_override, escaped

AWKWARD = st.lists(st.sampled_from([*"a1.,'\"\\ =[]:é-", "${", "}", "null", "True", "1e3", "inf"])).map("".join)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | AWKWARD


@settings(max_examples=150)
@given(SCALARS | st.lists(SCALARS) | st.dictionaries(st.sampled_from("ab"), SCALARS))
def test_hydra_reads_back_any_value_from_its_override(value):
    parsed = Argument.read(f"key={as_override(escaped(value))}").parse().value()
    read = OmegaConf.to_container(OmegaConf.create({"key": parsed}), resolve=True)["key"]
    assert repr(read) == repr(value)


def test_the_overrides_of_a_job_make_that_job_alone():
    line = ["experiment=depth", "variant=plain,concat", "layers=2,4", "lr=1e-3", "+model.activation=gelu,tanh"]
    last = plan_jobs(line, CONFIGS)[-1]
    assert last.overrides == (
        *("experiment=depth", "variant=concat", "layers=4", "seed=2", "lr=1e-3", "+model.activation=tanh"),
    )
    (again,) = plan_jobs(list(last.overrides), CONFIGS)
    assert again.config == last.config


def test_a_job_with_other_values_has_them_in_its_overrides():
    (job,) = plan_jobs(["split=kfold", "split.fold=all"], CONFIGS)
    fold = job.with_values({"split.fold": 3, "seed": 7})
    assert fold.overrides == ("split=kfold", "split.fold=3", "seed=7")
    assert (fold.config.fold, fold.config.seed) == (3, 7)


def test_mlflows_labels_stay_text():
    line = [
        "mlflow.tags={version:1.10,ok:true}",
        "mlflow.tags.agent=007",
        "+mlflow.tags.mlflow.note.content=deep, and wide",
        "mlflow.experiment=1e3",
        "mlflow.run_name=depth ${layers}",
        "layers=2,4",
    ]
    labels = plan_jobs(line, CONFIGS)[1].config.mlflow
    assert (labels.experiment, labels.run_name) == ("1e3", "depth 4")
    assert labels.tags == {"version": "1.10", "ok": "true", "agent": "007", "mlflow.note.content": "deep, and wide"}


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("mlflow.tags.a=choice(x,y)", "cannot be swept"),
        ("mlflow.tags=team", "must be a mapping"),
        ("mlflow.experiment=", "needs a name"),
        ("mlflow.experimnet=a", "Did you mean mlflow.experiment"),
        ("mlflow.run_name=${layer}", "'layer' not found"),
        ("mlflow.run_name=${model}-1", "hydra:runtime.choices.model"),
    ],
)
def test_bad_labels_are_refused(argument, message):
    with pytest.raises(InputError, match=message):
        plan_jobs([argument], CONFIGS)
