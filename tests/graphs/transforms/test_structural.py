"""Structural features, against networkx."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from gnnrun.data.records import Links
from gnnrun.graphs.transforms.structural import NAMES, structural_features


def features_of(edges, num_nodes):
    features = structural_features(Links(np.array(edges).T), num_nodes)
    return pd.DataFrame(features.raw().values, columns=NAMES)


def test_each_column_is_what_its_name_says():
    graph = nx.karate_club_graph()
    ignored = [(0, 0), (1, 0)]  # A self-loop, and an edge that is there the other way round.
    features = features_of([*graph.edges, *ignored], num_nodes=35)
    clustering = nx.clustering(graph)
    pagerank = nx.pagerank(graph, weight=None)
    for node in graph:
        around = np.log1p([graph.degree[neighbour] for neighbour in graph[node]])
        profile = [np.log1p(graph.degree[node]), around.mean(), around.std(), around.min(), around.max()]
        assert features.iloc[node, :5].tolist() == pytest.approx(profile, abs=1e-5)
        assert features["clustering"][node] == pytest.approx(clustering[node])
        assert features["PageRank"][node] == pytest.approx(np.log(34 * pagerank[node]), abs=0.01)
    isolated = features.iloc[34]
    assert isolated.tolist() == pytest.approx([0, 0, 0, 0, 0, 0, np.log(0.15), 1])


def test_the_pairs_of_a_hubs_neighbours_do_not_overflow():
    num_leaves = 50_000
    star = [(0, leaf) for leaf in range(1, num_leaves + 1)]
    clustering = features_of([*star, (1, 2)], num_leaves + 1)["clustering"]
    assert clustering[0] == pytest.approx(2 / (num_leaves * (num_leaves - 1)), abs=1e-10)


def test_structural_features_equal_networkxs():
    other = nx.barabasi_albert_graph(60, 3, seed=0)
    found = dict(zip(NAMES, structural_features(Links(np.array(other.edges).T), 60).values.T, strict=True))
    assert found["clustering"] == pytest.approx(list(nx.clustering(other).values()))
    assert np.exp(found["PageRank"]) / 60 == pytest.approx(list(nx.pagerank(other).values()), abs=1e-4)
