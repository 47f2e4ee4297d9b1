"""`task=graph` on a collection of graphs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import text_table


def test_graphs_are_classified_over_folds(gnnrun):
    done = gnnrun(f"{sample_files.collection()} dataset.features=[] model=gin split=kfold split.folds=3 epochs=15")
    tested = [text_table(run / "predictions.csv").query("split == 'test'")["id"] for run in done.runs]
    assert sorted(pd.concat(tested)) == sorted(f"g{graph}" for graph in range(40))
    (row,) = pd.read_csv(done.sweep / "summary.csv").to_dict("records")
    assert (row["runs"], row["test/accuracy"]) == (3, 1)


def test_one_node_graphs_train_with_batch_norm(gnnrun):
    pd.DataFrame(
        {"g": range(7), "value": np.arange(7) / 2, "label": list("abababa"), "part": ["train"] * 5 + ["val", "test"]}
    ).to_csv("nodes.csv", index=False)
    done = gnnrun(
        "dataset=csv dataset.nodes=nodes.csv dataset.graph_id=g dataset.split=part task=graph graph=knn "
        "task.batch_size=4 feature_norm=batch epochs=2"
    )
    assert pd.read_csv(done.run / "predictions.csv")["p_a"].between(0, 1).sum() == 7


def test_several_targets_from_a_table_of_graphs(gnnrun):
    line = sample_files.collection().replace(
        "dataset.label=shape", "dataset.graphs=graphs.csv dataset.ignore=shape pooling=sum epochs=3"
    )
    sizes = text_table("nodes.csv").groupby("molecule").size()
    pd.DataFrame(
        {"size": sizes, "mass": (100.5 * sizes).mask(sizes.index == "g3"), "odd": sizes % 2, "big": (sizes > 5) * 1}
    ).to_csv("graphs.csv")
    assert gnnrun(f"{line} dataset.label=[size,mass]").metrics["test/rmse/mass"] > 10
    flags = gnnrun(f"{line} dataset.label=[odd,big]")
    assert flags.metrics["baseline/roc_auc"] == 0.5
    assert pd.read_csv(flags.run / "predictions.csv")["prediction_big"].between(0, 1).all()


def test_molecules(gnnrun):
    pytest.importorskip("rdkit")
    done = gnnrun(f"{sample_files.molecules()} pooling=sum epochs=60")
    assert done.metrics["test/rmse"] < 0.5 * done.metrics["baseline/rmse"]
    Path("new.csv").write_text("smiles\nCCO\nOCC\nC1CC\n")
    assert (
        "new.csv, line 4: 'C1CC'" in gnnrun(f"predict {done.run} dataset.path=new.csv --out new-out.csv", status=2).err
    )
    Path("new.csv").write_text("smiles\nCCO\nOCC\n")
    gnnrun(f"predict {done.run} dataset.path=new.csv --out new-out.csv")
    assert pd.read_csv("new-out.csv")["prediction"].std() < 1e-4
