"""What all the tasks without labels have in common."""

import numpy as np
import pytest
import sample_files
import torch
from helpers import same, text_table

TASKS = ["task=contrast", "task=contrast task.form=summary", "task=reconstruct", "model=node2vec"]
COMMUNITIES = "dataset=sbm dataset.size=240 dataset.homophily=0.95 dataset.signal=0.7 hidden=32 lr=0.01 epochs=50"


@pytest.mark.parametrize("task", TASKS)
def test_the_probe_reads_more_from_learned_rows_than_from_raw_features(gnnrun, task):
    done = gnnrun(f"{COMMUNITIES} {task}")
    assert done.metrics["test/accuracy"] > 0.85 > 0.7 > done.metrics["raw/accuracy"]
    assert "untrained" in done.out
    assert "untrained/accuracy" in done.metrics


def encoder_weights(run):
    return {name: value for name, value in torch.load(run / "weights.pt").items() if name.startswith("encoder.")}


@pytest.mark.parametrize(
    ("files", "label", "task"),
    [(sample_files.network, "topic", "contrast"), (sample_files.collection, "shape", "reconstruct")],
)
def test_labels_steer_neither_training_nor_the_choice_of_epoch(gnnrun, files, label, task):
    line = files().replace("task=graph", "") + f" task={task} epochs=4 hidden=8"
    before = gnnrun(line)
    table = text_table("nodes.csv")
    table.assign(**{label: np.where(table.iloc[:, 0].str[-1] < "4", "p", "q")}).to_csv("nodes.csv", index=False)
    after = gnnrun(line)
    assert same(encoder_weights(before.run), encoder_weights(after.run))
    assert before.metrics["best_epoch"] == after.metrics["best_epoch"]


def test_no_labels_are_needed(gnnrun):
    sample_files.network()
    line = "dataset=csv dataset.edges=edges.csv epochs=3 hidden=8"
    done = gnnrun(f"{line} task=contrast")
    gnnrun(f"predict {done.run} --embeddings rows.csv")
    assert text_table("rows.csv").shape == (80, 9)
    assert "test/loss" in done.metrics
    assert "task.clusters=K" in gnnrun(f"{line} task=cluster", status=2).err
    assert "test modularity" in gnnrun(f"{line} task=cluster task.clusters=2").out


def test_node2vec_says_why_it_cannot_predict_unseen_nodes(gnnrun):
    run = gnnrun(f"{sample_files.network()} model=node2vec epochs=1").run
    assert "no row for an unseen node" in gnnrun(f"predict {run} dataset.nodes=nodes.csv --out new.csv", status=2).err
