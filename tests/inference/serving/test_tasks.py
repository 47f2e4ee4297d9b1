"""An exported model gives the predictions of `gnnrun predict`, whatever its task."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from exported_models import assert_same, invoke, load_model, own_import_path, predicted  # noqa: F401
from helpers import ROOT, TINY, edit, result_of
from task_examples import EXAMPLES

import gnnrun as package

pytestmark = pytest.mark.usefixtures("without_plots")


def nodes_alone():
    return sample_files.network().replace("dataset.edges=edges.csv", "graph=knn graph.k=5")


def events_under_other_names():
    """MLflow drops a column that the signature lacks, and the windows would then run from one person into the next."""
    line = sample_files.events(400)
    edit("events.csv", lambda table: table.assign(Participant=table.index // 200).rename(columns={"value": "State"}))
    return f"{line} split=time"


NAMES = (
    *("node-multilabel", "node-typed", "edge", "link", "link-triples", "graph", "graph-series", "forecast"),
    *("disaggregate", "locate", "rating", "contrast-graphs", "reconstruct", "cluster"),
    *("node_in_time", "node_in_time-tables", "edge_in_time", "link_in_time-triples", "rating_in_time"),
    *("recommend", "completion"),
)
CASES = {name: EXAMPLES[name] for name in NAMES} | {
    "nodes-alone": nodes_alone,
    "events": events_under_other_names,
    "molecules": sample_files.molecules,
}


@pytest.mark.parametrize("example", CASES.values(), ids=CASES)
def test_it_predicts_what_the_command_does_once_the_run_and_its_files_are_gone(gnnrun, example):
    run = gnnrun(f"{example()} epochs=2 hidden=8").run
    options = result_of(run)["config"]["dataset"]
    files = {name: Path(options[name]) for name in ("nodes", "edges", "path") if options.get(name)}
    if "schema" in options:
        files = {name: Path(f"{name}.csv") for name in ("customers", "products", "orders")} | {
            "examples": Path("churn.csv")
        }
    expected = predicted(gnnrun, run, *(f"dataset.{name}={path}" for name, path in files.items()))
    frames = {name: pd.read_csv(path) for name, path in files.items()}
    texts = {name: path.read_text() for name, path in files.items()}
    for path in Path().glob("*.csv"):
        path.unlink()
    gnnrun(f"export {run} --out model")
    shutil.rmtree(run)

    model = load_model()
    assert_same(model.predict(frames), expected)
    assert_same(invoke(model, {"inputs": texts}), expected)
    column = "id" if "rank" not in expected else "user" if "user" in expected else "source"
    wanted = expected[column].astype(str).iloc[[0, -1]].tolist()
    of_wanted = expected[expected[column].astype(str).isin(wanted)].reset_index(drop=True)
    assert_same(model.predict(frames | {"only_ids": wanted}), of_wanted)
    if len(files) == 1:
        assert_same(model.predict(*frames.values()), expected)
        assert_same(invoke(model, *texts.values(), "text/csv"), expected)

    answer = invoke(model, Path("model/serving_input_example.json").read_text())
    assert len(answer) > 0
    assert answer.columns.tolist() == model.metadata.get_output_schema().input_names()
    assert_same(model.predict(model.input_example), answer)


def test_a_model_of_generated_data_takes_tables_and_opens_with_gnnrun_load(gnnrun):
    run = gnnrun(f"{TINY} epochs=2").run
    gnnrun(f"export {run} --out model")
    example = load_model().input_example
    tables = {name: pd.DataFrame(rows) for name, rows in example.items()}
    expected = package.load(run).predict(**tables)
    assert_same(load_model().predict(example), expected)

    shutil.rmtree("model/code")  # gnnrun.load runs none of a folder's code.
    pd.testing.assert_frame_equal(package.load("model").predict(**tables), expected)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with tarfile.open(ROOT / "tests/format1/outputs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder, json.loads((folder / "index.json").read_text())


@pytest.mark.parametrize("name", ["node_awkward", "graph", "rating"])
def test_a_run_of_format_1_predicts_what_that_release_did(gnnrun, released, name):
    folder, index = released
    run = folder / index["runs"][name]["folder"]
    result = run / "result.json"
    result.write_text(result.read_text().replace(index["home"], str(folder)))
    assert not gnnrun(f"export {run} --out model").err

    files = dict(option.removeprefix("dataset.").split("=") for option in index["runs"][name]["new_files"])
    answer = invoke(load_model(), {"inputs": {table: (folder / file).read_text() for table, file in files.items()}})
    answer.to_csv("answer.csv", index=False)
    expected = pd.read_csv(folder / "expected" / f"{name}.csv")
    pd.testing.assert_frame_equal(pd.read_csv("answer.csv"), expected, atol=1e-5)
