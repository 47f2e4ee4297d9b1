"""`task=cluster`"""

import networkx as nx
import numpy as np
import pytest
import sample_files
from helpers import text_table

from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.tasks.unlabelled.partitions import partition_quality

COMMUNITIES = "dataset=sbm dataset.size=240 dataset.homophily=0.95 dataset.signal=0.7 hidden=32 lr=0.01 epochs=50"


def test_partition_scores_equal_networkxs():
    club = nx.karate_club_graph()
    clusters = np.arange(34) % 3
    groups = [set(np.flatnonzero(clusters == index)) for index in range(3)]
    expected = {
        "modularity": nx.community.modularity(club, groups, weight=None),
        "conductance": np.mean([nx.conductance(club, group) for group in groups]),
    }
    assert partition_quality(adjacency(np.array(club.edges).T, 34), clusters) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["kmeans", "modularity"])
def test_communities_are_found(gnnrun, method):
    done = gnnrun(f"{COMMUNITIES} task=cluster task.method={method}")
    assert min(done.metrics["nmi"], done.metrics["ari"]) > 0.8
    assert done.metrics["modularity"] > 0.6
    assert text_table(done.run / "predictions.csv")["cluster"].nunique() == 4


def test_whole_graphs_are_clustered(gnnrun):
    line = sample_files.collection().replace(
        "task=graph", "task=cluster dataset.features=[] model=gin epochs=3 hidden=16"
    )
    assert gnnrun(line).metrics["nmi"] > 0.5
