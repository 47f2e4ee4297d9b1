"""`refit=true`: the scores stay those of the first fit, and the saved model has learned from every label."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import torch.nn.functional as F
from helpers import TINY, assemble, edit, noise, result_of, same, text_table, write
from task_examples import EXAMPLES

from gnnrun import load
from gnnrun.cli.progress import ConsoleReporter
from gnnrun.runs import checkpoints
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.preprocessing import FIRST_FIT, Preprocessing
from gnnrun.store.folders import RunFolder

pytestmark = pytest.mark.usefixtures("without_plots")

WITHOUT_LABELS = ("contrast", "reconstruct", "cluster", "walks")
REFITTED = {name: example for name, example in EXAMPLES.items() if not name.startswith(WITHOUT_LABELS)}
REFITTED["node-inductive"] = lambda: f"{sample_files.network()} split.inductive=true"


def weights(run, name="weights"):
    return RunFolder(run).load(name)


def fitted(run, *files):
    return Preprocessing.load(RunFolder(run), RunFolder(run).result().config, *files).fitted


def findings(run):
    """All that a run says of how good its model is."""
    result = result_of(run)
    del result["metrics"]["train_seconds"]
    tables = {path.name: path.read_bytes() for path in run.glob("*.csv") if path.name != "refit_history.csv"}
    return [result.get(key) for key in ("metrics", "diagnosis", "split", "warnings", "score")], tables


@pytest.mark.parametrize("example", REFITTED.values(), ids=REFITTED)
def test_every_task_keeps_its_scores_and_saves_another_model(gnnrun, example):
    line = example()
    plain, refitted = gnnrun(f"{line} epochs=2 refit=false,true").runs
    assert findings(refitted) == findings(plain)
    assert same(weights(refitted, "first_fit_weights"), weights(plain))
    assert not same(weights(refitted), weights(plain))

    result = result_of(refitted)
    sizes = result["split"]
    assert result["refit"]["items"] > sizes["train"] + sizes["val"]
    assert len(pd.read_csv(refitted / "refit_history.csv")) == result["metrics"]["best_epoch"]

    assert "refitted on all its data" in gnnrun(f"{line} init_from={refitted}", status=2).err

    said = gnnrun(f"predict {refitted} --out own.csv")
    assert "refitted on all the labels" in said.out + said.err
    table = text_table("own.csv")
    assert len(table)
    if "rank" in table:  # Links and ratings, of which it proposes new ones.
        assert "label" not in table
    else:
        labelled = table[table.filter(regex="^label").iloc[:, 0] != ""]
        assert set(labelled["split"]) == {"train"}


def test_the_refit_equals_a_gcn_written_by_hand(gnnrun):
    line = f"{sample_files.network()} 'dataset.features=[age,score]' dropout=0 hidden=4 lr=0.3 weight_decay=0"
    line += " model=gcn epochs=30 trainer.patience=3 trainer.schedule=cosine"
    # With some wrong labels the first fit stops early, so the schedule is cut off.
    edit("nodes.csv", lambda table: table.assign(topic=table["topic"].mask(table.index % 5 == 0, "law")))
    outcome = gnnrun(f"{line} refit=true")
    epochs = outcome.metrics["best_epoch"]
    assert 1 < epochs < outcome.metrics["epochs_run"] < 30

    nodes = pd.read_csv("nodes.csv", index_col="id")
    edges = pd.read_csv("edges.csv").apply(nodes.index.get_indexer)
    values = nodes[["age", "score"]].to_numpy()
    x = torch.tensor((values - values.mean(0)) / values.std(0)).float()
    y = torch.tensor([fitted(outcome.run).objective.classes.index(topic) for topic in nodes["topic"]])
    adjacency = np.eye(len(nodes))
    adjacency[edges["source"], edges["target"]] = adjacency[edges["target"], edges["source"]] = 1
    operator = torch.tensor(adjacency / np.sqrt(np.outer(adjacency.sum(0), adjacency.sum(0)))).float()

    first, second = (block.layer for block in assemble(line).encoder.blocks)  # Only for the seed's first weights.

    def logits():
        hidden = (operator @ x @ first.linear.weight.T + first.bias).relu()
        return operator @ hidden @ second.linear.weight.T + second.bias

    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=30)
    losses = []
    for _ in range(epochs):
        optimizer.zero_grad()
        loss = F.cross_entropy(logits(), y)
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())

    assert pd.read_csv(outcome.run / "refit_history.csv")["train/loss"].tolist() == pytest.approx(losses, abs=1e-4)
    table = load(outcome.run).predict(nodes="nodes.csv", edges="edges.csv")
    predicted = table.set_index("id").loc[nodes.index, f"p_{nodes['topic'].iloc[0]}"]
    assert predicted.to_numpy() == pytest.approx(logits().softmax(1)[:, y[0]].detach().numpy(), abs=1e-4)


def test_what_is_fitted_comes_from_all_the_data(gnnrun):
    run = gnnrun(f"{sample_files.ratings()} epochs=1 refit=true").run
    mean = pd.read_csv("ratings.csv")["rating"].mean()
    assert fitted(run).preprocessor.biases.mean == pytest.approx(mean)
    assert fitted(run, FIRST_FIT).preprocessor.biases.mean != pytest.approx(mean)
    assert not same(fitted(run).preprocessor.structure, fitted(run, FIRST_FIT).preprocessor.structure)


def test_a_recording_is_one_stretch_again(gnnrun):
    outcome = gnnrun(f"{sample_files.series(300)} task=forecast task.horizon=2 model=sage epochs=1 refit=true")
    assert outcome.result["refit"]["items"] == len(range(0, 300 - 8 - 2 + 1, 2))


def table_with_split(count=100, **columns):
    """Its last 10 rows are in no part."""
    split = np.repeat(["train", "val", "test", ""], [count - 50, 20, 20, 10])
    write("nodes.csv", id=[f"n{row}" for row in range(count)], split=split, **noise(count), **columns)
    return "dataset=csv dataset.nodes=nodes.csv dataset.label=kind graph=knn graph.k=3 epochs=2 refit=true"


def test_a_class_that_only_the_test_part_had_is_learned(gnnrun):
    kind = np.array(["ham", "spam"] * 50, dtype=object)
    kind[70:78] = "eggs"
    outcome = gnnrun(f"{table_with_split(kind=kind)} task.positive=spam task.metric=roc_auc")
    assert outcome.result["refit"]["items"] == 100
    assert "also predicts 'eggs'" in outcome.out
    assert "p_eggs" not in text_table(outcome.run / "predictions.csv")
    gnnrun(f"predict {outcome.run} --out own.csv")
    assert "p_eggs" in text_table("own.csv")


def test_a_copy_of_the_training_labels_stays_out(gnnrun):
    kind = np.array(["ham", "spam"] * 50)
    verdict = np.append(np.arange(50) % 2, np.arange(50) // 25)  # Only the training rows match.
    outcome = gnnrun(table_with_split(kind=kind, verdict=verdict))
    assert fitted(outcome.run).preprocessor.label_copies == ["verdict"]
    assert not any("refit found" in warning for warning in outcome.result["warnings"])


def test_a_copy_that_only_all_labels_show_is_left_out_with_a_warning(gnnrun):
    kind = np.array(["ham", "spam"] * 27)
    outcome = gnnrun(table_with_split(54, kind=kind, verdict=np.arange(54) % 2))  # 4 rows train, and prove nothing.
    assert fitted(outcome.run, FIRST_FIT).preprocessor.label_copies == []
    assert fitted(outcome.run).preprocessor.label_copies == ["verdict"]
    assert "the first fit read: verdict" in outcome.result["warnings"][-1]


def test_an_edge_weight_that_copies_the_training_labels_stays_out(gnnrun):
    line = sample_files.labelled_edges()

    def with_weights(edges):
        edges = edges[~edges[["source", "target"]].apply(frozenset, axis=1).duplicated()]
        is_trained = edges.index < 120
        weight = np.where(is_trained, 1 + (edges["kind"] == "odd"), 1 + edges.index % 5)
        return edges.assign(weight=weight, split=np.where(is_trained, "train", "test"))

    edit("edges.csv", with_weights)
    assert fitted(gnnrun(f"{line} epochs=1 refit=true").run).preprocessor.links.drops_weights


def test_a_refit_that_diverges_fails_the_run_and_saves_no_model(gnnrun, monkeypatch):
    monkeypatch.setattr("gnnrun.training.refitting.Refitting._train_once", lambda self: float("nan"))
    outcome = gnnrun(f"{TINY} epochs=1 refit=true", status=1)
    assert "The refit diverged at epoch 1" in outcome.err
    assert not (outcome.run / "weights.pt").exists()


def test_what_would_stop_the_refit_is_refused_before_training(gnnrun):
    line = table_with_split(54, kind=["ham", "spam"] * 27, shelf=["a", "b"] * 27)
    refusal = gnnrun(f"{line} dataset.node_type=shelf", status=2).err
    assert "refit=true, on all labels: The types copy the label" in refusal


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        *((f"refit=true task={task}", "this task trains without labels") for task in WITHOUT_LABELS),
        ("refit=true epochs=0", "refit=true has no effect: epochs=0 trains nothing"),
        ("refit=often", "refit=often"),
    ],
)
def test_a_refit_without_meaning_is_refused(gnnrun, options, reason):
    assert reason in gnnrun(f"{TINY} {options}", status=2).err


def test_a_sweep_refits_the_jobs_that_can(gnnrun):
    untrained, trained = map(result_of, gnnrun(f"{TINY} epochs=0,2 refit=true").runs)
    assert untrained.get("refit") is None
    assert "There is no refit where epochs=0 trains nothing." in untrained["notes"]
    assert trained["refit"]["items"] == 120
    gnnrun(f"check {TINY} task=contrast refit=false")


def test_a_later_probe_measures_the_first_fit(gnnrun):
    plain, refitted = gnnrun(f"{TINY} epochs=3 refit=false,true 'probes=[equivariance]'").runs
    for run in (plain, refitted):
        said = gnnrun(f"probe {run} stability 'sizes=[0.1]'")
    assert "measures the first fit" in said.out + said.err
    assert findings(refitted) == findings(plain)


def test_explain_uses_the_refitted_model(gnnrun):
    run = gnnrun(f"{TINY} epochs=3 refit=true").run
    gnnrun(f"predict {run} --out own.csv")
    probability = pd.read_csv("own.csv").filter(like="p_").iloc[0].max()
    assert f"with probability {probability:.3f}" in gnnrun(f"explain {run} --item 0 --steps 1").out


def test_the_first_fits_predictions_never_stand_in_for_the_saved_models(gnnrun, tmp_path):
    run = gnnrun(f"{sample_files.network()} epochs=1 refit=true").run
    (tmp_path / "nodes.csv").unlink()
    assert "dataset.KEY=FILE" in gnnrun(f"predict {run} --out own.csv", status=2).err


def test_a_refitted_encoder_may_start_a_run_on_other_data(gnnrun):
    run = gnnrun(f"{TINY} epochs=1 refit=true").run
    assert "No problems found" in gnnrun(f"check {TINY} dataset.graph_seed=5 init_from={run}").out


def test_a_refit_starts_from_the_same_pretrained_encoder(gnnrun):
    source = gnnrun(f"{TINY} task=contrast hidden=8 epochs=1").run
    run = gnnrun(f"{TINY} init_from={source} freeze=true epochs=2 refit=true").run
    encoder = {name: values for name, values in weights(run).items() if name.startswith("encoder.")}
    assert encoder
    assert same(encoder, {name: weights(source)[name] for name in encoder})


def test_the_first_fit_is_freed_before_the_second_is_built(gnnrun, monkeypatch):
    made = []
    alive_before = []
    build = Assembler.assemble

    def watched(self, config, *arguments, **options):
        alive_before.append(sum(reference() is not None for reference in made))
        experiment = build(self, config, *arguments, **options)
        made.extend(map(weakref.ref, (experiment.task, experiment.encoder, experiment.task.graph)))
        return experiment

    monkeypatch.setattr(Assembler, "assemble", watched)
    gc.disable()
    try:
        gnnrun(f"{TINY} epochs=1 refit=true")
    finally:
        gc.enable()
    assert len(alive_before) == 3  # Both fits are checked, and the second is built again.
    assert alive_before[-1] == 0


class Epochs:
    """Notes each epoch that is trained, as (`first` or `refit`, its number), and presses Ctrl-C once at `stop`."""

    def __init__(self):
        self.trained = []
        self.stop = None

    def __call__(self, name, row):
        epoch = ("first" if "val/loss" in row else "refit", row["epoch"])
        self.trained.append(epoch)
        if epoch == self.stop:
            self.stop = None
            self.trained = []
            raise KeyboardInterrupt


@pytest.fixture
def epochs(monkeypatch):
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVE_SHARE", 1e9)
    watcher = Epochs()
    monkeypatch.setattr(ConsoleReporter, "epoch", watcher)
    return watcher


NOISY = f"{TINY} epochs=4 drop_edge=0.2 feature_norm=batch trainer.schedule=cosine trainer.monitor=loss refit=true"


def assert_same_outcome(run, other):
    assert findings(run) == findings(other)
    assert same(weights(run), weights(other))
    assert (run / "refit_history.csv").read_text() == (other / "refit_history.csv").read_text()
    assert not list(run.glob("*checkpoint*"))


@pytest.mark.parametrize(("stop", "seconds"), [(("first", 3), 0), (("refit", 3), 0), (("refit", 1), 1e6)], ids=str)
def test_a_stop_in_either_fit_changes_nothing(gnnrun, epochs, monkeypatch, stop, seconds):
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", seconds)  # Even if no checkpoint was due, the first fit is kept.
    whole = gnnrun(NOISY).run
    all_epochs = epochs.trained[:]
    epochs.stop = stop
    run = gnnrun(NOISY, status=130).run
    assert not (run / "weights.pt").exists()
    gnnrun(f"resume {run}")
    assert epochs.trained == all_epochs[all_epochs.index(stop) :]
    assert_same_outcome(run, whole)


@pytest.mark.parametrize(("damaged", "goes_on"), [("checkpoint.pt", "first"), ("refit_checkpoint.pt", "refit")])
def test_a_damaged_checkpoint_costs_its_fit(gnnrun, epochs, damaged, goes_on):
    whole = gnnrun(NOISY).run
    all_epochs = epochs.trained[:]
    epochs.stop = ("refit", 3)
    run = gnnrun(NOISY, status=130).run
    (run / damaged).write_bytes((run / damaged).read_bytes()[:-100])
    assert "is damaged" in gnnrun(f"resume {run}").out
    assert epochs.trained == all_epochs[all_epochs.index((goes_on, 1)) :]
    assert_same_outcome(run, whole)


@pytest.mark.parametrize("name", ["weights.pt", "first_fit_weights.pt"])
def test_damage_to_either_model_is_noticed_and_repaired(gnnrun, name):
    run = gnnrun(f"{TINY} epochs=2 refit=true").run
    before = weights(run)
    (run / name).write_bytes(b"damaged")
    assert RunFolder(run).status() == "damaged"
    gnnrun(f"resume {run}")
    assert RunFolder(run).status(thorough=True) == "finished"
    assert same(weights(run), before)


def test_folds_refit_in_workers_as_they_do_here(gnnrun):
    line = f"{TINY} split=kfold split.folds=2 epochs=3 refit=true"
    outcome = gnnrun(f"{line} jobs=2")
    assert outcome.out.count("refitted on all 120") == 2
    for run, other in zip(outcome.runs, gnnrun(line).runs, strict=True):
        assert_same_outcome(run, other)


def test_only_the_winner_of_a_search_refits(gnnrun, epochs):
    outcome = gnnrun(f"tune {TINY} epochs=1 hidden=4,8,16 trials=3 reruns=2 refit=true")
    assert [fit for fit, _ in epochs.trained] == ["first"] * 3 + ["first", "refit"] * 2
    assert all(result_of(run)["refit"] for run in outcome.runs)
    assert "cannot be searched" in gnnrun(f"tune {TINY} refit=false,true", status=2).err


def test_a_long_refit_shows_its_progress(gnnrun, monkeypatch):
    monkeypatch.setattr("gnnrun.cli.progress.SECONDS_BETWEEN_LINES", 0)
    outcome = gnnrun(f"{TINY} epochs=1 refit=true")
    assert "epoch 1  refit  loss" in outcome.out
    assert "trained again on all labels" in outcome.out
