import networkx as nx
import numpy as np
import pytest
import sample_files
import torch
from helpers import TINY, assemble, graph, result_of, same, text_table

from gnnrun.graphs.batching.walker import Walker
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.tasks.unlabelled.contrastive import info_nce
from gnnrun.tasks.unlabelled.partitions import partition_quality

TASKS = ["task=contrast", "task=contrast task.form=summary", "task=reconstruct", "model=node2vec"]
COMMUNITIES = "dataset=sbm dataset.size=240 dataset.homophily=0.95 dataset.signal=0.7 hidden=32 lr=0.01 epochs=50"


def encoder_weights(run):
    return {name: value for name, value in torch.load(run / "weights.pt").items() if name.startswith("encoder.")}


@pytest.mark.parametrize("task", TASKS)
def test_the_probe_reads_more_from_learned_rows_than_from_raw_features(gnnrun, task):
    done = gnnrun(f"{COMMUNITIES} {task}")
    assert done.metrics["test/accuracy"] > 0.85 > 0.7 > done.metrics["raw/accuracy"]
    assert "untrained" in done.out and "untrained/accuracy" in done.metrics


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
    assert text_table("rows.csv").shape == (80, 9) and "test/loss" in done.metrics
    assert "task.clusters=K" in gnnrun(f"{line} task=cluster", status=2).err
    assert "test modularity" in gnnrun(f"{line} task=cluster task.clusters=2").out


def test_info_nce_is_cross_entropy_both_ways():
    first, second = torch.randn(2, 6, 3)
    logits, own = first @ second.T / 0.5, torch.arange(6)
    expected = (torch.nn.functional.cross_entropy(logits, own) + torch.nn.functional.cross_entropy(logits.T, own)) / 2
    assert info_nce(first, second, 0.5, 99).item() == pytest.approx(expected.item())


def test_second_order_walks_have_node2vecs_probabilities():
    walks = Walker(graph([0] * 5, [(0, 1), (1, 2), (0, 2), (1, 3)])).walks(
        torch.zeros(20_000, dtype=torch.long), 3, 0.5, 4
    )
    after = walks[walks[:, 1] == 1, 2]
    assert (torch.bincount(after) / len(after)).tolist() == pytest.approx(np.array([2, 0, 1, 0.25]) / 3.25, abs=0.02)


def test_node2vec_says_why_it_cannot_predict_unseen_nodes(gnnrun):
    run = gnnrun(f"{sample_files.network()} model=node2vec epochs=1").run
    assert "no row for an unseen node" in gnnrun(f"predict {run} dataset.nodes=nodes.csv --out new.csv", status=2).err


def test_partition_scores_equal_networkxs():
    club, clusters = nx.karate_club_graph(), np.arange(34) % 3
    groups = [set(np.flatnonzero(clusters == index)) for index in range(3)]
    expected = {
        "modularity": nx.community.modularity(club, groups, weight=None),
        "conductance": np.mean([nx.conductance(club, group) for group in groups]),
    }
    assert partition_quality(adjacency(np.array(club.edges).T, 34), clusters) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["kmeans", "modularity"])
def test_communities_are_found(gnnrun, method):
    done = gnnrun(f"{COMMUNITIES} task=cluster task.method={method}")
    assert min(done.metrics["nmi"], done.metrics["ari"]) > 0.8 and done.metrics["modularity"] > 0.6
    assert text_table(done.run / "predictions.csv")["cluster"].nunique() == 4


def test_whole_graphs_are_clustered(gnnrun):
    line = sample_files.collection().replace(
        "task=graph", "task=cluster dataset.features=[] model=gin epochs=3 hidden=16"
    )
    assert gnnrun(line).metrics["nmi"] > 0.5


def test_fine_tuning_starts_from_the_encoder_and_freezing_keeps_it(gnnrun):
    source = gnnrun(f"{TINY} task=contrast model=sage hidden=8 feature_norm=batch epochs=3").run
    start = assemble(f"{TINY} init_from={source}")
    assert same(
        {f"encoder.{name}": value for name, value in start.encoder.state_dict().items()}, encoder_weights(source)
    )
    assert same(encoder_weights(gnnrun(f"{TINY} init_from={source} freeze=true epochs=3").run), encoder_weights(source))
    tuned = gnnrun(f"{TINY} init_from={source} epochs=3").run
    assert not same(encoder_weights(tuned), encoder_weights(source))
    assert "Use hidden=8" in gnnrun(f"{TINY} init_from={source} hidden=16", status=2).err
    assert "labels that this run holds out" in gnnrun(f"{TINY} init_from={tuned} seed=1", status=2).err


def test_a_run_that_saw_held_out_edges_is_refused(gnnrun):
    everything, careful = gnnrun(f"{TINY} task=reconstruct task.hold_out=none,links hidden=8 epochs=1").runs
    for line in (
        f"task=link init_from={everything}",
        f"task=link init_from={careful} seed=1",
        f"split.inductive=true init_from={everything}",
    ):
        assert "edges that this run holds out" in gnnrun(f"{TINY} {line}", status=2).err
    gnnrun(f"{TINY} task=link init_from={careful} epochs=1")


def test_one_sweep_can_pre_train_and_fine_tune(gnnrun):
    done = gnnrun(
        f"experiment=pretrain {TINY} split.train=2 split.val=5 hidden=8 epochs=2 seed=0,1 variant=probe,frozen"
    )
    assert [result_of(run)["config"]["init_from"] for run in done.runs[2:]] == [
        str(run.resolve()) for run in done.runs[:2]
    ]
