"""Small and odd files that must simply run."""

from pathlib import Path

import numpy as np
import sample_files
from helpers import assemble, refusal, write

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none"


def test_the_last_column_is_the_label_where_rows_are_numbered():
    np.savetxt("t.txt", np.column_stack([np.arange(60) % 7, np.arange(60) % 5, np.arange(60) % 2]), "%d", "\t")
    task = assemble("dataset=csv dataset.nodes=t.txt dataset.label=-1 graph=knn").task
    assert task.data.feature_names == ["1", "2"]
    assert sorted(task.objective.classes) == ["0", "1"]


def test_a_first_column_with_a_blank_is_a_feature():
    write("nodes.csv", colour=["red", "", "blue"] * 20, label=["a", "b"] * 30)
    assert assemble(NODES).task.data.feature_names == ["colour=blue", "colour=red", "colour is blank"]


def test_an_edge_file_with_only_a_header_is_a_graph_without_edges(gnnrun):
    line = sample_files.network()
    Path("edges.csv").write_text("source,target\n")
    assert "0 directed edges" in gnnrun(f"{line} epochs=1").out
    assert "no edges" in refusal("dataset=csv dataset.edges=edges.csv task=link")


def test_links_are_split_at_random_where_the_data_set_splits_by_class(gnnrun):
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/dataset/blocks.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /split: per_class\n"
        "dataset: {_target_: gnnrun.datasets.synthetic.sbm.BlockModel, size: 200}\n"
    )
    assert "850 train, 50 val, 100 test" in gnnrun("check --config-dir mine dataset=blocks task=link").out
    assert "split=per_class has no effect" in gnnrun("dataset=sbm task=link split=per_class", status=2).err
