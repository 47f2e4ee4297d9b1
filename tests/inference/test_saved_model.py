"""A saved model needs none of the data that it was trained on."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sample_files
import torch
import yaml
from helpers import result_of, text_table
from task_examples import every_example

from gnnrun import load

pytestmark = pytest.mark.usefixtures("without_plots")


def move_the_files(run):
    """Returns the options that name them in their new place."""
    options = result_of(run)["config"]["dataset"]
    Path("moved").mkdir()
    if "schema" in options:
        schema = yaml.safe_load(Path(options["schema"]).read_text())
        listed = schema["tables"] | ({"examples": schema["examples"]} if "examples" in schema else {})
        options = {name: table["path"] for name, table in listed.items()}
        Path(result_of(run)["config"]["dataset"]["schema"]).unlink()
    return {
        key: shutil.move(value, Path("moved").resolve())
        for key, value in options.items()
        if str(value).endswith(".csv") and key != "positions"
    }


def drop_the_last_rows(files):
    """Edges go, and never nodes, since an edge must not name a node that is missing."""
    path = next(files[name] for name in ("edges", "orders", "path") if name in files)
    text_table(path).iloc[:-3].to_csv(path, index=False)


def predicted_by_the_command(gnnrun, run, files):
    options = [f"dataset.{key}={path}" for key, path in files.items()]
    gnnrun(f"predict {run} --force --out table.parquet --embeddings embeddings.parquet", *options)
    return pd.read_parquet("table.parquet"), pd.read_parquet("embeddings.parquet")


@every_example
def test_it_loads_without_its_files_and_predicts_what_the_command_does(gnnrun, example):
    run = gnnrun(f"{example()} epochs=2 hidden=8").run
    files = move_the_files(run)
    model = load(run)
    assert_as_in_training(model.predict(**files), run)

    drop_the_last_rows(files)
    table, embeddings = predicted_by_the_command(gnnrun, run, files)
    frames = {name: pd.read_csv(path) for name, path in files.items()}
    backwards = {name: frame[frame.columns[::-1]].convert_dtypes() for name, frame in frames.items()}
    random_state = torch.get_rng_state()
    for tables in (files, frames, backwards):
        pd.testing.assert_frame_equal(model.predict(**tables), table, check_exact=True)
        pd.testing.assert_frame_equal(model.embed(**tables), embeddings, check_exact=True)
    assert torch.equal(torch.get_rng_state(), random_state)

    # The columns that it lists are all that it needs.
    needed = {name: frame[columns_without_labels(model.inputs[name])] for name, frame in frames.items()}
    pd.testing.assert_frame_equal(model.embed(**needed), embeddings, check_exact=True)


def columns_without_labels(table):
    return [column.name for column in table.columns if column.role != "label"]


def assert_as_in_training(table, run):
    """The command takes the same path, so this is what shows that either is right."""
    if result_of(run)["config"]["task"]["_choice_"].removesuffix("_in_time") in (
        "link",
        "rating",
        "recommend",
        "completion",
    ):
        return  # On new data they read what training held out. The next test covers them.
    keys = [column for column in ("id", "sensor") if column in table]
    trained = pd.read_parquet(run / "predictions.parquet").drop(columns="split").set_index(keys)
    again = table.drop(columns="split").set_index(keys)
    in_both = trained.index.intersection(again.index)
    assert len(in_both) > len(trained) / 2
    pd.testing.assert_frame_equal(
        again.loc[in_both], trained.loc[in_both], check_dtype=False, check_index_type=False, atol=1e-4
    )


@pytest.mark.parametrize(
    "example",
    [lambda: f"{sample_files.network()} task=link task.decoder=mlp", sample_files.triples, sample_files.ratings],
    ids=["link", "triples", "rating"],
)
def test_it_proposes_what_the_run_proposes_on_its_own_data(gnnrun, example):
    run = gnnrun(f"{example()} epochs=2 hidden=8").run
    gnnrun(f"predict {run} --top 10 --out own.parquet")
    files = move_the_files(run)
    table = load(run).predict(**files)
    pd.testing.assert_frame_equal(table, pd.read_parquet("own.parquet"), check_dtype=False)


def without_a_part(saved):
    del saved["fitted"]["preprocessor"]["features"]


def with_a_wrong_type(saved):
    saved["fitted"]["objective"]["majority"] = "the first"


def with_an_unknown_kind(saved):
    saved["fitted"]["preprocessor"]["kind"] = "telescope"


def without_anything(saved):
    saved.clear()


def assert_damaged(gnnrun, run):
    for command in (f"predict {run} --out new.csv", f"predict {run} dataset.nodes=nodes.csv --out new.csv"):
        (message,) = gnnrun(command, status=2).err.splitlines()
        assert "preprocessing.pt is" in message
        assert "damaged" in message
        assert "gnnrun resume" in message


def test_preprocessing_with_the_wrong_content_is_called_damaged(gnnrun):
    run = gnnrun(f"{sample_files.network()} epochs=1").run
    result = result_of(run)
    del result["files"]  # Its checksums would find the damage first.
    (run / "result.json").write_text(json.dumps(result))
    shutil.copy(run / "preprocessing.pt", "whole.pt")
    for damage in (without_a_part, with_a_wrong_type, with_an_unknown_kind, without_anything):
        saved = torch.load("whole.pt", weights_only=True)
        damage(saved)
        torch.save(saved, run / "preprocessing.pt")
        assert_damaged(gnnrun, run)


def test_preprocessing_that_is_cut_short_or_has_another_number_is_called_damaged(gnnrun):
    run = gnnrun(f"{sample_files.network()} epochs=1").run
    path = run / "preprocessing.pt"
    whole = path.read_bytes()
    scale = torch.load(path, weights_only=True)["fitted"]["preprocessor"]["features"]["scaling"]["scale"]
    with_another_scale = whole.replace(scale.numpy().tobytes(), (2 * scale).numpy().tobytes())
    assert with_another_scale != whole
    for content in (whole[:-20], with_another_scale):
        path.write_bytes(content)
        assert_damaged(gnnrun, run)
