"""The typed records keep values as they were given, and the JSON files keep their keys."""

import json

import pytest
from helpers import CONFIGS, TINY, result_of

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.store.config import Config
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder, SweepFolder


@pytest.fixture
def config():
    return plan_jobs(TINY.split(), CONFIGS)[0].config


def through_json(config):
    return Config.model_validate(json.loads(json.dumps(config.to_plain())))


def test_a_bad_value_is_neither_refused_nor_converted(config):
    bad = config.with_values({"layers": "2", "epochs": 1.5, "freeze": 1, "model._target_": None})
    assert [repr(value) for value in (bad.layers, bad.epochs, bad.freeze)] == ["'2'", "1.5", "1"]
    assert bad.to_plain()["model"]["_target_"] is None


def test_with_values_leaves_the_original_alone(config):
    changed = config.with_values({"seed": 7, "dataset.size": 9})
    assert (changed.seed, changed.dataset.options["size"]) == (7, 9)
    assert (config.seed, config.dataset.options["size"]) == (0, 120)


def test_a_stored_config_comes_back_as_it_was(config):
    config = config.with_values({"lr": 1, "mine": [1, None], "dataset.target": "to", "dataset.choice": "any"})
    stored = through_json(config)
    assert stored == config
    assert json.dumps(stored.to_plain()) == json.dumps(config.to_plain())
    assert stored.root_options["mine"] == [1, None]
    assert (stored.dataset.choice, stored.dataset.options["choice"]) == ("sbm", "any")


def test_flat_keys_are_those_of_the_command_line(config):
    flat = config.flatten()
    assert (flat["dataset"], flat["dataset.size"], flat["layers"]) == ("sbm", 120, 2)


def test_the_architecture_has_no_regularizer_and_no_odd_key(config):
    values = {"model.heads": 4, "model.attention_dropout": 0.5, "model.a=b": 1}
    architecture = config.with_values(values).architecture()
    of_the_stack = {"activation", "input_map", "linear_head", "feed_forward", "feed_forward_norm"}
    expected = {"model", "model.heads", *(f"model.{name}" for name in of_the_stack)}
    assert {key for key in architecture if key.startswith("model")} == expected
    assert "dropout" not in architecture


def test_stored_files_have_their_keys_and_are_written_back_unchanged(gnnrun):
    done = gnnrun(f"{TINY} epochs=1 seed=0,1")
    run = RunFolder(done.runs[0])
    job = json.loads((run.path / "job.json").read_text())
    sweep = json.loads((done.sweep / "sweep.json").read_text())
    assert list(job) == ["format", "config", "swept", "sweep", "data_fingerprint", "overrides", "command"]
    assert list(sweep) == ["format", "command", "jobs", "trial_seeds"]
    assert list(sweep["jobs"][0]) == ["config", "swept", "typed", "overrides", "command", "run", "fingerprint"]
    assert SweepFolder(done.sweep).record().to_plain()["jobs"][0]["config"] == job["config"]

    text = (run.path / "result.json").read_text()
    run.write_result(run.result())
    assert (run.path / "result.json").read_text() == text

    for lost in ("score", "plots", "sweep"):
        lacking = {key: value for key, value in json.loads(text).items() if key != lost}
        (run.path / "result.json").write_text(json.dumps(lacking))
        with pytest.raises(Damaged, match=rf"\({lost} is missing or wrong\)"):
            run.result()
    assert run.job().config.to_plain() == result_of(run.path)["config"]
