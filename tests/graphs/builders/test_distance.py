"""`graph=knn` and `graph=radius`"""

import numpy as np
import pytest
import sample_files
import torch
from helpers import assemble, write
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from gnnrun.graphs.builders.distance import Nearest, Radius
from gnnrun.graphs.builders.nodes import Points
from gnnrun.graphs.edges import graph_of


def test_a_radius_graph_has_no_hidden_cap():
    assert (
        graph_of(
            torch.zeros(34, 1), Radius(radius=9).links(Points(coordinates=np.random.default_rng(0).random((34, 2))))
        ).num_edges
        == 1122
    )


def test_identical_points_get_a_neighbour_that_is_not_themselves():
    source, target = Nearest(k=1).links(Points(coordinates=np.zeros((4, 2)))).index
    assert sorted(target) == [0, 1, 2, 3]
    assert (source != target).all()


def test_messages_come_from_the_nearest():
    assert Nearest(k=1).links(Points(coordinates=np.array([[0.0], [1], [10]]))).index.T.tolist() == [
        [0, 1],
        [1, 0],
        [1, 2],
    ]


def test_point_clouds_are_joined_within_each_cloud():
    line = sample_files.collection().replace(
        "dataset.edges=edges.csv", "dataset.coordinates=px,py graph=knn graph.k=4 model=pointnet"
    )
    g = assemble(line).task.graph
    assert torch.equal(*g.batch[g.edge_index])
    assert torch.equal(torch.bincount(g.edge_index[1]), (torch.bincount(g.batch)[g.batch] - 1).clamp(max=4))


def test_nodes_known_only_by_their_ids_need_positions_to_be_near(gnnrun):
    line = f"{sample_files.triples()} model=gcn graph=knn"
    assert "known only by their ids" in gnnrun(line, status=2).err
    # A saved run is assembled without that check.
    assert any("The edges are arbitrary" in note for note in assemble(line).notes)

    write("nodes.csv", id=range(40), east=np.arange(40) / 3, label=np.arange(40) % 2)
    by_id = "dataset=csv dataset.nodes=nodes.csv dataset.features=[] dataset.featureless=identity"
    gnnrun(f"check {by_id} dataset.coordinates=east graph=knn")


@pytest.mark.parametrize("num_points", [1500, 3000])
def test_ties_are_broken_alike_on_any_number_of_threads(num_points, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    points = Points(coordinates=np.random.default_rng(0).integers(2, size=(num_points, 12)).astype(np.float32))
    with threadpool_limits(1):
        expected = NearestNeighbors(algorithm="brute").fit(points.coordinates).kneighbors(n_neighbors=5)[1]
    torch.set_num_threads(4)
    source, target = Nearest(k=5).links(points).index
    assert source[target.argsort(stable=True)].tolist() == np.sort(expected).ravel().tolist()
