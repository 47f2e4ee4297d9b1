import networkx as nx
import numpy as np
import pytest
import torch
from helpers import assemble, random_graph
from scipy import sparse

from gnnrun.data.records import Links
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.graphs.builders.correlation import Correlation
from gnnrun.graphs.builders.distance import Nearest, Radius
from gnnrun.graphs.builders.nodes import Points, RatedItems
from gnnrun.graphs.edges import graph_of
from gnnrun.graphs.transforms.structural import NAMES, structural_features
from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.operator import propagation


def test_a_radius_graph_has_no_hidden_cap():
    assert (
        graph_of(
            torch.zeros(34, 1), Radius(radius=9).links(Points(coordinates=np.random.default_rng(0).random((34, 2))))
        ).num_edges
        == 1122
    )


def test_identical_points_get_a_neighbour_that_is_not_themselves():
    source, target = Nearest(k=1).links(Points(coordinates=np.zeros((4, 2)))).index
    assert sorted(target) == [0, 1, 2, 3] and (source != target).all()


def test_messages_come_from_the_nearest():
    assert Nearest(k=1).links(Points(coordinates=np.array([[0.0], [1], [10]]))).index.T.tolist() == [
        [0, 1],
        [1, 0],
        [1, 2],
    ]


def test_structural_features_equal_networkxs():
    other = nx.barabasi_albert_graph(60, 3, seed=0)
    found = dict(zip(NAMES, structural_features(Links(np.array(other.edges).T), 60).values.T, strict=True))
    assert found["clustering"] == pytest.approx(list(nx.clustering(other).values()))
    assert np.exp(found["PageRank"]) / 60 == pytest.approx(list(nx.pagerank(other).values()), abs=1e-4)


def test_the_block_model_has_the_degree_and_homophily_asked_for(gnnrun):
    shown = gnnrun("check dataset=sbm dataset.size=1001 dataset.degree=6 dataset.homophily=0.3").out
    assert "mean 6.00" in shown and "0.300 of edges" in shown


@pytest.mark.parametrize("line", ["dataset=sbm dataset.size=200", "dataset=sbm dataset.size=200 graph=knn"])
def test_an_inductive_split_hides_held_out_nodes_from_training(line):
    task = assemble(f"{line} split.inductive=true").task
    assert [task.views[part].graph.num_nodes for part in ("train", "val", "test")] == [120, 160, 200]
    assert torch.equal(task.views["train"].graph.x, task.graph.x[task.parts.train])


def test_item_correlation_by_hand():
    ratings = np.array([[5, 4, 1], [3, 2, 5], [1, 0, 4], [4, 5, 0.0]])
    links = Correlation(k=2, shrinkage=0).links(
        RatedItems(ratings=sparse.csr_array(ratings), is_rated=sparse.csr_array(1.0 * (ratings > 0)))
    )
    covariance = np.cov([5, 3, 4], [4, 2, 5], bias=True)[0, 1]
    assert links.index.T.tolist() == [[0, 1]]
    assert links.weight[0] == pytest.approx(covariance / np.std([5, 3, 1, 4]) / np.std([4, 2, 5]))


def test_sampling_draws_distinct_edges_with_equal_chances():
    g = random_graph(0, nodes=30, density=0.4)
    sampler, degree = NeighbourSampler(g, 5), torch.bincount(g.edge_index[1])
    draws = [sampler.incoming(torch.arange(30)) for _ in range(1500)]
    assert all(len(edges.unique()) == len(edges) == degree.clamp(max=5).sum() for edges in draws[:20])
    torch.testing.assert_close(
        torch.bincount(torch.cat(draws)) / 1500, (5 / degree[g.edge_index[1]]).clamp(max=1), atol=0.06, rtol=0
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GCN, {}),
        (GCN, {"skip": "concat"}),
        (GIN, {"skip": "residual"}),
        (SAGE, {"aggregation": "max"}),
        (GAT, {}),
        (APPNP, {}),
    ],
)
def test_with_room_for_every_neighbour_a_sample_gives_the_exact_rows(model, options):
    g, seeds = random_graph(1, nodes=80, weighted=model is not GAT, density=0.03), torch.tensor([7, 3, 50])
    encoder = model(in_channels=5, out_channels=3, layers=3, **options).eval()
    sample = NeighbourSampler(g, 99).sample(seeds, 3)
    torch.testing.assert_close(encoder(sample).output[:3], encoder(g).output[seeds], atol=1e-5, rtol=1e-4)


def test_a_sampled_sum_is_unbiased():
    g, seeds = random_graph(2, nodes=40, density=0.5), torch.arange(4)
    sampler = NeighbourSampler(g, 4)
    samples = (sampler.sample(seeds, 1) for _ in range(1000))
    mean = torch.stack([(propagation(sample, True, "symmetric") @ sample.x)[:4] for sample in samples]).mean(0)
    torch.testing.assert_close(mean, (propagation(g, True, "symmetric") @ g.x)[:4], atol=0.05, rtol=0)
