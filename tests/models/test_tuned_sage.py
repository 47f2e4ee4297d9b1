"""The default model for a user's own graph."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, random_graph
from torch.testing import assert_close
from torch_geometric.nn import SAGEConv

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.encoders.messages.tuned_sage import DegreeSAGELayer, TunedSAGE
from gnnrun.models.features import node_features
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.layers.word_dropout import WordDropout


def test_a_layer_is_pygs_sage_plus_the_degree():
    graph = Graph(x=torch.randn(4, 3), edge_index=torch.tensor([[0, 1, 2, 0], [3, 3, 3, 1]]))
    layer = DegreeSAGELayer(3, 2, Neighbourhood("mean", False, None))
    torch.nn.init.normal_(layer.of_degree)
    conv = SAGEConv(3, 2)
    weights = {"lin_l.weight": layer.neighbours.weight, "lin_l.bias": layer.own.bias, "lin_r.weight": layer.own.weight}
    conv.load_state_dict(weights)
    of_degrees = torch.tensor([1.0, 2, 1, 4]).log()[:, None] * layer.of_degree
    assert_close(layer(graph.x, graph), conv(graph.x, graph.edge_index) + of_degrees)


def test_a_sample_has_the_degrees_of_the_whole_graph():
    edges = random_graph(0).edge_index
    graph = Graph(x=torch.ones(int(edges.max()) + 1, 3), edge_index=edges)
    encoder = TunedSAGE(in_channels=3, out_channels=2, layers=1)
    torch.nn.init.normal_(encoder.blocks[0].layer.of_degree)
    seeds = torch.arange(graph.num_nodes)
    assert_close(encoder(NeighbourSampler(graph, fanout=1).sample(seeds, 1)).output, encoder(graph).output)


@pytest.mark.parametrize("as_sparse", [True, False])
def test_only_the_words_of_a_long_text_are_dropped(as_sparse):
    x = torch.zeros(40, 400)
    x[:, 0] = 1  # A number that every node has.
    x[0, 100:300] = 1
    x[1, 100:103] = 1
    given = node_features(Graph(x=x, edge_index=torch.zeros(2, 0, dtype=torch.long))) if as_sparse else x
    out = WordDropout(0.5)(given).to_dense()
    assert_close(out[1:], x[1:])
    assert out[0, 0] == 1
    assert out[0, 100:300].unique().tolist() == [0, 2]


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", "tuned_sage"),
        ("model=gcn", "gcn"),
        ("task=link", "gcn"),
        ("experiment=cora_gcn split=random seed=0", "gcn"),
    ],
)
def test_it_is_the_default_only_where_nothing_else_is_chosen(options, model):
    assert assemble(f"{sample_files.network()} {options}").config.model.choice == model


def test_named_data_sets_keep_their_model():
    assert assemble("dataset=sbm dataset.size=100").config.model.choice == "gcn"


@pytest.mark.usefixtures("without_plots")
@pytest.mark.parametrize("evidence", ["own feature", "degree"])
def test_it_learns_what_a_plain_mean_over_neighbours_loses(gnnrun, evidence):
    rng = np.random.default_rng(0)
    label = np.arange(200) % 2
    degrees = 4 + 8 * label * (evidence == "degree")
    x = rng.normal(size=200) + 5 * label * (evidence == "own feature")
    pd.DataFrame({"id": range(200), "x": x, "label": label}).to_csv("nodes.csv", index=False)
    target = np.arange(200).repeat(degrees)
    pd.DataFrame({"source": rng.integers(200, size=len(target)), "target": target}).to_csv("edges.csv", index=False)
    done = gnnrun("dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.directed=true")
    assert "The model is tuned_sage" in done.out
    assert done.metrics["test/accuracy"] > 0.9
    assert done.metrics["epochs_run"] == min(300, done.metrics["best_epoch"] + 100)


def test_it_says_that_it_leaves_out_the_features_of_edges(gnnrun):
    line = sample_files.network()
    pd.read_csv("edges.csv").assign(amount=lambda edges: edges.index % 7).to_csv("edges.csv", index=False)
    assert "model=gine does" in gnnrun(f"check {line} dataset.edge_features=amount").out
