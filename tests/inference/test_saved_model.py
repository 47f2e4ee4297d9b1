"""A saved model needs none of the data that it was trained on."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import result_of, text_table
from task_examples import every_example

from gnnrun.inference.saved_model import SavedModel, SavedRun
from gnnrun.store.folders import RunFolder

pytestmark = pytest.mark.usefixtures("without_plots")


def move_the_files(run):
    """Returns the options that name them in their new place."""
    options = result_of(run)["config"]["dataset"]
    Path("moved").mkdir()
    return {
        f"dataset.{key}": shutil.move(value, Path("moved").resolve())
        for key, value in options.items()
        if str(value).endswith(".csv")
    }


def drop_the_last_rows(files):
    """Edges go, and never nodes, since an edge must not name a node that is missing."""
    path = files["dataset.edges"] if "dataset.edges" in files else files["dataset.path"]
    text_table(path).iloc[:-3].to_csv(path, index=False)


def predicted_by_the_command(gnnrun, run, files):
    options = [f"{key}={path}" for key, path in files.items()]
    gnnrun(f"predict {run} --force --out table.parquet --embeddings embeddings.parquet", *options)
    return pd.read_parquet("table.parquet"), pd.read_parquet("embeddings.parquet").set_index("id")


@every_example
def test_it_loads_without_its_files_and_predicts_what_the_command_does(gnnrun, example):
    run = gnnrun(f"{example()} epochs=2 hidden=8").run
    files = move_the_files(run)
    saved = SavedRun(RunFolder(run), trust=False)
    config = saved.result.config
    loaded = SavedModel(saved, config)
    assert loaded.model is not None

    def predict():
        record = SavedModel(saved, config.with_values(files)).read()
        return loaded.predict(record)

    assert_as_in_training(predict(), run)
    drop_the_last_rows(files)
    predictions = predict()
    table, embeddings = predicted_by_the_command(gnnrun, run, files)
    pd.testing.assert_frame_equal(predictions.table.reset_index(drop=True), table, check_dtype=False)
    assert predictions.ids.tolist() == embeddings.index.tolist()
    np.testing.assert_array_equal(predictions.embeddings, embeddings)


def assert_as_in_training(predictions, run):
    """The command uses `SavedModel` too, so this is what shows that either is right."""
    if result_of(run)["config"]["task"]["_choice_"] in ("link", "rating"):
        return  # On new data they read what training held out. The next test covers them.
    keys = [column for column in ("id", "sensor") if column in predictions.table]
    trained = pd.read_parquet(run / "predictions.parquet").drop(columns="split").set_index(keys)
    again = predictions.table.drop(columns="split").set_index(keys)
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
    saved = SavedRun(RunFolder(run), trust=False)
    loaded = SavedModel(saved, saved.result.config.with_values(files))
    table = loaded.predict(loaded.read()).table.reset_index(drop=True)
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
