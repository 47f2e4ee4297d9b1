"""What boosting is given, and what it makes of each kind of task and label."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import scipy.sparse
import torch
from helpers import assemble, edit, write
from known_graphs import LINE, noise_graph, told_from_afar, write_network, yes_or_no

from gnnrun.data.graph import Graph
from gnnrun.tasks.boosting.narrowing import MOST_COLUMNS, fit_with_labels
from gnnrun.tasks.boosting.neighbours import neighbour_columns

pytestmark = pytest.mark.usefixtures("with_boosting")


def outputs_of(line):
    rival = assemble(line).task.rival
    columns = rival.columns()
    return rival, [rival.fit(columns, with_graph) for with_graph in (False, True)]


def scores(line, metric):
    """Without and with the graph."""
    rival, outputs = outputs_of(line)
    return [rival.supervision.scores("test", output["test"])[f"test/{metric}"] for output in outputs]


def test_means_follow_weights_and_both_directions_and_leave_out_loops():
    # 0 -> 2 with weight 1, 1 -> 2 with weight 3, 2 -> 3, and a loop at 3.
    edges = torch.tensor([[0, 1, 2, 3], [2, 2, 3, 3]])
    graph = Graph(torch.empty(4, 0), edges, torch.tensor([1.0, 3.0, 2.0, 5.0]))
    columns = neighbour_columns(graph, np.array([[4], [8], [1], [2]], dtype=np.float32), most=4)
    once, twice, count, weight = columns[:, :4].T.tolist()
    assert (once, twice, count, weight) == ([0, 0, 7, 1], [0, 0, 0, 7], [0, 0, 2, 1], [0, 0, 4, 2])
    once, twice, count, weight = columns[:, 4:].T.tolist()
    assert (once, twice, count, weight) == ([1, 1, 2, 0], [2, 2, 0, 0], [1, 1, 1, 0], [1, 3, 2, 0])


def test_each_relation_has_means_of_its_own():
    edges = torch.tensor([[1, 2], [0, 0]])
    graph = Graph(torch.empty(3, 0), edges, edge_type=torch.tensor([0, 1]), num_relations=2)
    columns = neighbour_columns(graph, np.array([[0], [5], [9]], dtype=np.float32), most=4)
    assert columns[0].tolist() == [5, 0, 1, 9, 0, 1]


def with_given_split(line):
    edit("nodes.csv", lambda table: table.assign(split=np.resize(["train", "train", "val", "test"], len(table))))
    return line


def test_the_labels_of_the_test_part_steer_nothing():
    line = with_given_split(told_from_afar(hops=1, size=200))
    _, before = outputs_of(line)
    edit("nodes.csv", lambda table: table.assign(label=table["label"].mask(table["split"] == "test", "yes")))
    _, after = outputs_of(line)
    for first, second in zip(before, after, strict=True):
        np.testing.assert_array_equal(first["test"], second["test"])


@pytest.mark.parametrize(("inductive", "is_the_same"), [(True, True), (False, False)])
def test_in_an_inductive_split_test_nodes_reach_neither_training_nor_validation(inductive, is_the_same):
    line = with_given_split(told_from_afar(hops=1, size=200)) + f" split.inductive={inductive}"
    _, (_, before) = outputs_of(line)
    edit("nodes.csv", lambda table: table.assign(x0=table["x0"].mask(table["split"] == "test", "0.5")))
    _, (_, after) = outputs_of(line)
    assert np.array_equal(before["val"], after["val"]) == is_the_same


def test_several_numbers_with_blanks_are_each_learned_in_their_units():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=400).round(3)
    heard = np.roll(x, 1)
    write("nodes.csv", id=range(400), x=x, own=np.where(x < 0.1, np.nan, 1000 * np.sin(6 * x)), other=heard)
    write("edges.csv", source=np.roll(range(400), 1), target=range(400))
    line = f"{LINE} dataset.label=[own,other] dataset.directed=true task.metric=mae"
    rival, outputs = outputs_of(line)
    alone, with_means = (rival.supervision.scores("test", output["test"]) for output in outputs)
    assert alone["test/mae/own"] < 50
    assert with_means["test/mae/other"] < 0.05 < 0.2 < alone["test/mae/other"]


def test_several_flags_are_each_learned():
    x = np.random.default_rng(0).normal(size=(2, 300)).round(3)
    write("nodes.csv", id=range(300), a=x[0], b=x[1], p=(x[0] + x[1] > 0) * 1, q=(x[0] - x[1] > 1) * 1, never=0)
    assert scores("dataset=csv dataset.nodes=nodes.csv dataset.label=[p,q,never] graph=knn", "roc_auc")[0] > 0.95


def test_a_rare_class_stays_whole_where_only_some_rows_are_taken(monkeypatch):
    monkeypatch.setattr("gnnrun.tasks.boosting.labels.MOST_ROWS", 100)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 2)).round(4)
    line = write_network(x, yes_or_no(np.abs(x).min(1) - 1.5), *rng.integers(3000, size=(2, 3000)))
    assert "To stay quick, boosting trains on 100 of the training items." in assemble(line).notes
    assert scores(f"{line} task.metric=roc_auc", "roc_auc")[0] > 0.98


def test_with_very_many_classes_it_has_to_be_asked_for(gnnrun, monkeypatch, without_plots):
    monkeypatch.setattr("gnnrun.tasks.boosting.labels.MOST_OUTPUTS", 1)
    line = f"{noise_graph(size=100)} epochs=1"
    done = gnnrun(line)
    assert "boosting/accuracy" not in done.metrics
    assert any("add task.reference=boosting" in note for note in done.result["notes"])
    assert "boosting/accuracy" in gnnrun(f"{line} task.reference=boosting").metrics


@pytest.mark.parametrize("tells", [True, False])
def test_thousands_of_sparse_columns_become_a_few_that_keep_their_signal_and_learn_no_labels_by_heart(tells):
    supervision = assemble(noise_graph(size=1000)).task.supervision
    truth = supervision.truth
    rng = np.random.default_rng(0)
    halves = np.where(rng.random((1000, 30)) < 0.8 * tells, truth[:, None], rng.integers(2, size=(1000, 30)))
    words = 2 * rng.integers(1500, size=(1000, 30)) + halves
    x = scipy.sparse.csr_array((np.ones(30_000, dtype=np.float32), (np.arange(1000).repeat(30), words.ravel())))
    train, test = supervision.parts.train, supervision.parts.test
    narrow = fit_with_labels(x, train, supervision)(x, train)
    assert narrow.shape[1] <= MOST_COLUMNS
    is_right = narrow[:, :2].argmax(1) == truth
    for part in (train, test):
        assert is_right[part].mean() > 0.95 if tells else is_right[part].mean() < 0.6


def test_an_edge_gets_its_own_features_and_those_of_its_ends_neighbours():
    line = told_from_afar(hops=1, size=400)
    label_of_node = pd.read_csv("nodes.csv", index_col="id")["label"]
    edit("nodes.csv", lambda table: table.drop(columns="label"))
    edit("edges.csv", lambda table: table.assign(kind=label_of_node[table["source"].astype(int)].to_numpy()))
    alone, with_means = scores(f"{line} task=edge dataset.edge_label=kind", "accuracy")
    assert alone < 0.7 and with_means > 0.9


def test_whole_graphs_differ_in_who_is_joined_to_whom():
    """Each has two red and two blue nodes, in two pairs."""
    graphs = np.arange(160)
    is_mixed = graphs % 2 == 0
    noise = np.random.default_rng(0).normal(size=640).round(3)
    write("nodes.csv", id=range(640), graph=graphs.repeat(4), red=np.resize([1, 1, 0, 0], 640), noise=noise)
    pairs = 4 * graphs[:, None, None] + np.where(is_mixed[:, None, None], [[0, 2], [1, 3]], [[0, 1], [2, 3]])
    write("edges.csv", source=pairs[:, :, 0].ravel(), target=pairs[:, :, 1].ravel())
    write("graphs.csv", graph=graphs, label=yes_or_no(is_mixed))
    alone, with_means = scores(f"{LINE} task=graph dataset.graph_id=graph dataset.graphs=graphs.csv", "accuracy")
    assert alone < 0.75 and with_means == 1


def test_a_forecast_gains_from_a_neighbour_that_is_ahead():
    ahead = np.random.default_rng(0).normal(size=603).round(3)
    write("series.csv", time=range(600), first=ahead[3:], second=ahead[1:-2])
    write("edges.csv", source=["first"], target=["second"])
    line = "dataset=series dataset.path=series.csv dataset.edges=edges.csv dataset.window=4 dataset.stride=1"
    alone, with_means = scores(f"{line} graph=given task=forecast task.horizon=2", "mae")
    # Nothing foretells the first sensor, whose error is that of a normal draw. The second repeats it.
    assert alone == pytest.approx(0.8, abs=0.12)
    assert with_means < 0.7 * alone


@pytest.mark.parametrize("sample", ["typed", "labelled_edges", "collection", "molecules", "series", "events"])
def test_each_kind_of_own_data_is_compared(gnnrun, without_plots, sample):
    done = gnnrun(f"{getattr(sample_files, sample)()} epochs=1")
    metric = done.result["score"]["shown"][0]
    assert {f"boosting/{metric}", f"boosting_neighbours/{metric}", f"shuffled_graph/{metric}"} <= done.metrics.keys()
    assert "for boosting with neighbour means" in " ".join(done.out.split())


@pytest.mark.parametrize("reference", ["boosting", "forest"])
def test_with_a_rare_class_a_reference_has_a_threshold_of_its_own(gnnrun, without_plots, reference):
    """The untrained model's would flag nearly everything or nothing."""
    x = np.random.default_rng(0).normal(size=400).round(3)
    write("nodes.csv", id=range(400), graph=range(400), x=x)
    write("graphs.csv", graph=range(400), label=yes_or_no(x - 1.2))
    line = "dataset=csv dataset.nodes=nodes.csv dataset.graph_id=graph dataset.graphs=graphs.csv task=graph graph=none"
    assert gnnrun(f"{line} epochs=0 task.reference={reference}").metrics[f"{reference}/f1"] > 0.85


@pytest.mark.parametrize("spelling", ["d{}", "d{}|any"], ids=["category", "tags"])
def test_the_features_alone_can_use_values_that_each_have_too_few_rows_for_a_leaf(spelling):
    rng = np.random.default_rng(0)
    device = rng.integers(100, size=2000)
    devices = [spelling.format(number) for number in device]
    write("nodes.csv", id=np.arange(2000), device=devices, z=rng.normal(size=2000), label=yes_or_no(device % 2))
    alone, _ = scores("dataset=csv dataset.nodes=nodes.csv graph=shared graph.columns=[device]", "accuracy")
    assert alone > 0.97
