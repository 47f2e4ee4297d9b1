"""`task=link` without edge types."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import TINY, assemble, pairs, write

from gnnrun.data.records import Links, Network, numbered
from gnnrun.data.splits.random import Random
from gnnrun.graphs.edges import graph_of
from gnnrun.tasks.links.pair_scorer import ranking
from gnnrun.tasks.splitting import split_links, training_links


def test_ranks_by_hand():
    assert ranking(np.array([9.0, 2, 0]), np.array([1.0, 2, 3]))["mrr"] == pytest.approx((1 + 1 / 2.5 + 1 / 4) / 3)


@pytest.mark.parametrize("directed", [False, True])
def test_no_held_out_link_of_a_ring_is_visible_in_either_direction(directed):
    ring = np.stack([np.arange(40), (np.arange(40) + 1) % 40])
    links = Links(np.hstack([ring, ring[::-1]]) if directed else ring, directed)
    for seed in range(100):
        parts = split_links(Network(ids=numbered(40), links=links), links, Random(seed=seed)).parts
        visible = graph_of(torch.zeros(40, 1), links.take(training_links(links, parts))).edge_index
        assert not pairs(visible) & pairs(links.index[:, np.append(parts.val, parts.test)])
        assert len(pairs(visible)) == 34


def test_the_link_task_scores_on_that_graph():
    task = assemble(f"{TINY} task=link").task
    assert pairs(task.graph.edge_index) == pairs(task.scorer.positive["train"])
    negatives = np.hstack([task.scorer.negative["val"], task.scorer.negative["test"]])
    assert not pairs(negatives) & pairs(task.data.links.index)


@pytest.mark.parametrize(
    "options",
    ["task.decoder=dot", "task.decoder=distance", "task.decoder=mlp", "trainer=sampled trainer.batch_size=256"],
)
def test_links_are_learned_scored_and_proposed(gnnrun, options):
    done = gnnrun(f"dataset=sbm dataset.size=240 dataset.classes=8 dataset.homophily=1 task=link epochs=25 {options}")
    assert done.metrics["test/roc_auc"] > 0.85
    assert done.metrics["baseline/roc_auc"] > 0.8
    gnnrun(f"predict {done.run} --top 3 --out best.csv")
    best = pd.read_csv("best.csv")
    known = pairs(assemble("dataset=sbm dataset.size=240 dataset.classes=8 dataset.homophily=1").task.graph.edge_index)
    assert len(best) == 720
    assert not pairs(best[["source", "target"]].to_numpy().T) & known
    assert ((best["source"] - best["target"]) % 8 == 0).mean() > 0.8
    assert (best["source"] != best["target"]).all()
    best[["source", "target"]].head().to_csv("pairs.csv", index=False)
    gnnrun(f"predict {done.run} --pairs pairs.csv --out scored.csv")
    assert pd.read_csv("scored.csv")["score"].tolist() == pytest.approx(best["score"].head().tolist())


def test_directed_links_are_scored_and_proposed_by_direction(gnnrun):
    rng = np.random.default_rng(0)
    later = np.arange(4, 80).repeat(4)
    earlier = (rng.random(len(later)) * later).astype(int)
    write("nodes.csv", id=range(80), year=1940.5 + np.arange(80))
    write("edges.csv", source=later, target=earlier)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.directed=true task=link"
    run = gnnrun(f"{line} epochs=60").run
    write("pairs.csv", source=[70, 3], target=[3, 70])
    gnnrun(f"predict {run} --pairs pairs.csv --out scored.csv")
    forwards, backwards = pd.read_csv("scored.csv")["score"]
    assert forwards > 3 * backwards
    gnnrun(f"predict {run} --top 79 --out top.csv")
    assert len(pd.read_csv("top.csv")) == 80 * 79 - len(set(zip(later, earlier, strict=True)))
