"""`init_from` starts from an earlier run's encoder, unless that would leak."""

from pathlib import Path

import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, edit, fitted, refusal, result_of, same, text_table
from task_examples import EXAMPLES


def encoder_weights(run):
    return {name: value for name, value in torch.load(run / "weights.pt").items() if name.startswith("encoder.")}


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


def test_a_leak_through_init_from_is_found_by_content(gnnrun):
    line = sample_files.network()
    run = gnnrun(f"{line} epochs=1").run
    assert same(
        fitted(assemble(f"{line} init_from={run}").task)["preprocessor"], fitted(assemble(line).task)["preprocessor"]
    )
    for name in ("nodes", "edges"):
        text_table(f"{name}.csv").replace(r"^n(\d)", r"other \1", regex=True).to_csv(f"copy-{name}.csv", index=False)
    copy = "dataset=csv dataset.nodes=copy-nodes.csv dataset.edges=copy-edges.csv dataset.label=topic"
    assert "would leak" in refusal(f"{copy} seed=1 init_from={run}")
    assert "(seed=0)" in refusal(f"{copy} task=contrast seed=1 init_from={run}")
    assert "would leak" in refusal(f"{copy} task=link init_from={run}")
    # Other people with the same ids are no leak.
    assert assemble(f"{sample_files.network(seed=5)} seed=1 init_from={run}").start is not None


@pytest.mark.parametrize(
    ("files", "other_split"),
    [
        (sample_files.collection, "seed=1"),
        (sample_files.ratings, "seed=1"),
        (sample_files.scans, "seed=1"),
        (sample_files.events, "split=time split.test=0.5"),
    ],
)
def test_init_from_finds_a_leak_in_every_kind_of_data(gnnrun, files, other_split):
    line = files()
    run = gnnrun(f"{line} epochs=1").run
    assert assemble(f"{line} init_from={run}").start is not None
    for path in Path().glob("*.csv"):  # One row fewer makes it another data set.
        edit(path, lambda table: table if "molecule" in table and "id" in table else table.iloc[:-1])
    assert "would leak" in refusal(f"{line} {other_split} init_from={run}")


@pytest.mark.usefixtures("without_plots")
@pytest.mark.parametrize(
    "name", ["node-multilabel", "node-weighted-classes", "cluster-modularity", "contrast-summary", "node-number"]
)
def test_a_run_goes_on_from_one_like_it_and_predicts_on_new_data(gnnrun, name):
    line = f"{EXAMPLES[name]()} hidden=8"
    source = gnnrun(f"{line} epochs=3").run
    start = assemble(f"{line} init_from={source}").encoder.state_dict(prefix="encoder.")
    first_layer = next(iter(start))  # The last may have another width.
    assert same(start[first_layer], encoder_weights(source)[first_layer])
    run = gnnrun(f"{line} init_from={source} epochs=3").run
    gnnrun(f"predict {run} dataset.nodes=nodes.csv --out new.csv")
    new, own = (pd.read_csv(path).drop(columns="split") for path in ("new.csv", run / "predictions.csv"))
    pd.testing.assert_frame_equal(new, own)


@pytest.mark.usefixtures("without_plots")
def test_ratings_of_other_items_start_from_a_run_and_keep_its_items(gnnrun):
    line = sample_files.ratings()
    source = gnnrun(f"{line} epochs=2").run
    table = text_table("ratings.csv")
    table = table[table["item"] != "i0"].replace({"item": {"i1": "a new one"}})
    table.assign(user="other " + table["user"]).to_csv("ratings.csv", index=False)

    done = gnnrun(f"{line} init_from={source} epochs=2")
    nodes = assemble(f"{line} init_from={source}").task.predictor.preprocessor.state.structure.names
    assert set(nodes) == {f"i{item}" for item in range(2, 20)}
    assert any("items that training never met" in note for note in done.result["notes"])
    predictions = text_table(done.run / "predictions.csv")
    known = predictions.merge(text_table("ratings.csv"), on=["user", "item"])
    assert len(known) == len(predictions)
    assert known["label"].astype(float).equals(known["rating"].astype(float))
    gnnrun(f"predict {done.run} --out again.csv")
    assert text_table("again.csv").equals(predictions)
