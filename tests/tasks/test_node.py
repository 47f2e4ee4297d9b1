"""`task=node`"""

import pytest
import sample_files
import torch
from helpers import assemble, result_of, text_table


@pytest.mark.parametrize("line", ["dataset=sbm dataset.size=200", "dataset=sbm dataset.size=200 graph=knn"])
def test_an_inductive_split_hides_held_out_nodes_from_training(line):
    task = assemble(f"{line} split.inductive=true").task
    assert [task.views[part].graph.num_nodes for part in ("train", "val", "test")] == [120, 160, 200]
    assert torch.equal(task.views["train"].graph.x, task.graph.x[task.parts.train])


@pytest.mark.parametrize("model", ["rgcn model.bases=2", "typed_gat"])
def test_typed_nodes_have_their_own_columns_or_none(gnnrun, model):
    line = f"{sample_files.typed()} model={model} epochs=40"
    assert assemble(line).task.data.feature_names == [
        "author: age",
        "paper: pages",
        "paper: words",
        "venue: v0",
        "venue: v1",
        "venue: v2",
    ]
    done = gnnrun(line)
    assert done.metrics["test/accuracy"] > 0.85
    gnnrun(f"predict {done.run} dataset.nodes=nodes.csv --out again.csv")
    assert text_table("again.csv")["p_x"].equals(text_table(done.run / "predictions.csv")["p_x"])


def test_sampled_training_matches_full_batch(gnnrun):
    done = gnnrun("dataset=sbm dataset.size=800 model=sage trainer=full,sampled epochs=30")
    full, sampled = (result_of(run)["metrics"]["test/accuracy"] for run in done.runs)
    assert full > 0.75
    assert abs(full - sampled) < 0.05
