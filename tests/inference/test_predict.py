import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sample_files
from helpers import text_table


@pytest.fixture
def run(gnnrun):
    """Moved away from its outputs folder, which is then deleted with the MLflow store."""
    shutil.move(gnnrun(f"{sample_files.network()} epochs=10").run, "kept")
    shutil.rmtree("outputs")
    return Path("kept")


def test_its_own_data_gives_predictions_csv_with_or_without_the_training_files(gnnrun, run):
    gnnrun(f"predict {run} --out again.csv --embeddings rows.csv")
    Path("nodes.csv").unlink()
    assert "that the run saved" in gnnrun(f"predict {run} --out saved.csv --embeddings saved-rows.csv").out
    assert Path("again.csv").read_text() == Path("saved.csv").read_text() == (run / "predictions.csv").read_text()
    assert Path("rows.csv").read_text() == Path("saved-rows.csv").read_text()
    assert text_table("rows.csv").shape == (80, 1 + 64)


def test_order_of_rows_and_columns_changes_nothing(gnnrun, run):
    for name in ("nodes", "edges"):
        table = text_table(f"{name}.csv").sample(frac=1, random_state=0).drop(columns="topic", errors="ignore")
        table[table.columns[::-1]].to_csv(f"new-{name}.csv", index=False)
        Path(f"{name}.csv").unlink()
    gnnrun(f"predict {run} dataset.nodes=new-nodes.csv dataset.edges=new-edges.csv --out new.csv")
    new, old = (text_table(path).set_index("id")["p_art"] for path in ("new.csv", run / "predictions.csv"))
    assert new.to_dict() == old.to_dict()
    assert new.index.tolist() == text_table("new-nodes.csv")["id"].tolist()


def test_new_nodes_meet_the_saved_preprocessing(gnnrun, run):
    table = text_table("nodes.csv")
    pd.concat(
        [table, pd.DataFrame([{"id": "=new()", "age": "9000", "score": "", "city": "Rome", "topic": "unheard of"}])]
    ).to_csv("more.csv", index=False)
    assert "city: no category is set in 1 cell" in gnnrun(f"predict {run} dataset.nodes=more.csv --out new.xlsx").out
    assert np.allclose(
        pd.read_excel("new.xlsx")["p_art"][:80], pd.read_csv(run / "predictions.csv")["p_art"], atol=1e-6
    )
    cell = openpyxl.load_workbook("new.xlsx").active["A82"]
    assert (cell.value, cell.data_type) == ("=new()", "s")
    table.drop(columns="score").to_csv("fewer.csv", index=False)
    assert (
        "fewer.csv has no column 'score'"
        in gnnrun(f"predict {run} dataset.nodes=fewer.csv --out none.csv", status=2).err
    )


def test_nothing_is_overwritten_unasked(gnnrun, run):
    before = Path("nodes.csv").read_text()
    assert "--force" in gnnrun(f"predict {run} --out nodes.csv", status=2).err
    assert Path("nodes.csv").read_text() == before


@pytest.mark.parametrize(
    ("target", "message"), [("collections.Counter", "--trust"), ("gnnrun.store.files.Path", "must be a subclass")]
)
def test_a_strangers_run_cannot_name_code(gnnrun, run, target, message):
    result = json.loads((run / "result.json").read_text())
    result["config"]["model"]["_target_"] = target
    (run / "result.json").write_text(json.dumps(result))
    assert message in gnnrun(f"predict {run} dataset.nodes=nodes.csv --out new.csv", status=2).err


def test_a_newer_format_is_refused(gnnrun, run):
    (run / "result.json").write_text('{"format": 99}')
    assert "newer gnnrun" in gnnrun(f"report {run}", status=2).err


def test_files_that_changed_are_predicted_as_they_are_now(gnnrun, run):
    with Path("nodes.csv").open("a") as file:
        file.write("new,Somebody,50,0.1,Oslo,\n")
    assert "as it is now" in gnnrun(f"predict {run} --out now.csv").out
    now = pd.read_csv("now.csv")
    assert len(now) == 81
    assert np.allclose(now["p_art"][:80], pd.read_csv(run / "predictions.csv")["p_art"], atol=1e-6)
    assert "new: predicted" in gnnrun(f"explain {run} --item new --steps 2").out
    assert "own split" in gnnrun(f"probe {run} equivariance", status=2).err
    Path("edges.csv").unlink()
    assert "stale" in gnnrun(f"predict {run} --out none.csv", status=2).err


def test_a_file_that_is_there_but_unreadable_is_an_error(gnnrun, run):
    Path("nodes.csv").write_bytes(b"")
    assert "nodes.csv" in gnnrun(f"predict {run} --out none.csv", status=2).err
    assert not Path("none.csv").exists()


@pytest.mark.parametrize("old", [False, True])
def test_saved_results_keep_ids_and_types(gnnrun, monkeypatch, old):
    ids = ["007", "NA", "'=x", "=y", *(f"+1-555-{row:04}" for row in range(36))]
    labels = ["=1+1", "01"] * 20
    pd.DataFrame({"id": ids, "a": np.arange(40) / 7, "label": labels}).to_csv("n.csv", index=False)
    run = gnnrun("dataset=csv dataset.nodes=n.csv 'dataset.missing=[]' graph=none epochs=1").run
    assert text_table(run / "predictions.csv")["id"][4] == "'+1-555-0000"
    if old:
        result = json.loads((run / "result.json").read_text())
        del result["files"]
        (run / "result.json").write_text(json.dumps(result))
        (run / "predictions.parquet").unlink()
    Path("n.csv").unlink()
    gnnrun(f"predict {run} --out saved.parquet --embeddings rows.xlsx")
    saved = pd.read_parquet("saved.parquet")
    assert saved["id"].tolist() == ids
    assert saved["label"].tolist() == labels
    assert saved["p_01"].dtype.kind == "f"
    assert {cell.value for cell in openpyxl.load_workbook("rows.xlsx").active["A"][1:]} == set(ids)

    legends = []
    monkeypatch.setattr("gnnrun.reports.plots.embeddings.legend_width", lambda names: legends.extend(names) or 1.0)
    gnnrun(f"report {run}")
    assert {name.strip() for name in legends} == set(labels)
