"""Two processes give the results of one. A team takes seconds to start, so these tests all lead the same one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, edit, refusal, result_of
from task_examples import EXAMPLES

from gnnrun.processes import mapping
from gnnrun.processes.outside import leading
from gnnrun.runs.team.leading import local_team

pytestmark = pytest.mark.usefixtures("without_plots")
ALL_NEIGHBOURS = "trainer=sampled trainer.fanout=200 trainer.batch_size=17 dropout=0"
# Adam would blow up the rounding of gradients that are truly zero, such as that of a bias before a batch norm.
PLAIN = "epochs=3 trainer.optimizer=sgd lr=0.02"


@pytest.fixture(scope="module")
def team():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setattr(mapping, "FEWEST_BYTES", 64)  # So that small data is mapped too.
        with local_team(2) as started:
            yield started


@pytest.fixture
def together(gnnrun, team):
    def run(line, **options):
        with leading(team):
            return gnnrun(line, **options)

    return run


def with_blank_targets():
    line = sample_files.network()
    edit("nodes.csv", lambda table: table.assign(height=np.where(table.index % 3, "", table.index % 7 * 1.5)))
    return line.replace("dataset.label=topic", "dataset.label=[age,height] dataset.label_type=number")


WITHOUT_NOISE = {
    "gcn": (sample_files.network, f"{ALL_NEIGHBOURS} model=gcn layers=3 task.compute=all"),
    "gat, inductive": (
        sample_files.network,
        f"{ALL_NEIGHBOURS} model=gat model.attention_dropout=0 split.inductive=true",
    ),
    "weighted classes": (sample_files.network, f"{ALL_NEIGHBOURS} model=sage task.class_weights=balanced"),
    "blank targets": (with_blank_targets, f"{ALL_NEIGHBOURS} model=gcn"),
    "types": (sample_files.typed, f"{ALL_NEIGHBOURS} model=rgcn"),
    "batch norm": (sample_files.collection, "model=gin dropout=0 feature_norm=batch task.batch_size=7"),
    "batches of one": (
        sample_files.collection,
        "model=gin dropout=0 feature_norm=batch task.batch_size=1 trainer.clip=0.1",
    ),
    "events": (EXAMPLES["graph-events"], "dropout=0 task.batch_size=9"),
    "forecast": (EXAMPLES["forecast"], "dropout=0 task.batch_size=13"),
    "disaggregate": (EXAMPLES["disaggregate"], "dropout=0"),
    "locate": (EXAMPLES["locate"], "dropout=0 task.drop_nodes=0"),
    "one item": (EXAMPLES["rating-one-item"], ""),
    "tables": (sample_files.shop, "dropout=0 task.head_dropout=0 trainer.fanout=50"),
    "edges in time": (sample_files.payments, "dropout=0 task.head_dropout=0"),
    "links in time": (sample_files.messages, "dropout=0 task.head_dropout=0"),
}


@pytest.mark.parametrize(("files", "options"), WITHOUT_NOISE.values(), ids=WITHOUT_NOISE)
def test_two_processes_give_the_curves_and_scores_of_one(gnnrun, together, files, options):
    line = f"{files()} {PLAIN} {options}"
    alone, shared = gnnrun(line), together(line)
    assert shared.result["config"]["trainer"]["processes"] == 2
    curves = [pd.read_csv(outcome.run / "history.csv") for outcome in (alone, shared)]
    pd.testing.assert_frame_equal(*curves, rtol=1e-4, atol=1e-5)
    assert shared.metrics == pytest.approx(
        alone.metrics | {"train_seconds": shared.metrics["train_seconds"]}, 1e-3, 1e-4
    )


WITH_NOISE = {
    "links": EXAMPLES["link-sampled"],
    "triples": lambda: f"{sample_files.triples()} trainer=sampled trainer.batch_size=50",
    "ratings": EXAMPLES["rating"],
    "contrast": EXAMPLES["contrast-graphs"],
    "learned graph": EXAMPLES["graph-series"],
    "PyG's layer": lambda: f"{TINY} trainer=sampled trainer.batch_size=16 model=pyg model.conv=GCNConv",
}


@pytest.mark.parametrize("example", WITH_NOISE.values(), ids=WITH_NOISE)
def test_the_shared_scores_are_those_of_the_saved_model(gnnrun, together, example):
    line = example()
    shared = together(f"{line} epochs=2")
    experiment = assemble(line)
    experiment.modules.load_state_dict(torch.load(shared.run / "weights.pt"))
    experiment.modules.eval()
    with torch.no_grad():
        expected = experiment.task.evaluate(experiment.encoder)
    assert {name: shared.metrics[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_a_refit_and_a_class_of_the_users(gnnrun, together):
    Path("mine/task").mkdir(parents=True)
    Path("mine/task/halved.yaml").write_text("_target_: halved.Halved\n")
    Path("mine/halved.py").write_text(
        "from gnnrun.tasks.node import NodeTask\n\n\n"
        "class Halved(NodeTask):\n"
        "    def loss(self, encoder, batch):\n"
        "        print('a step')\n"
        "        return super().loss(encoder, batch) / 2\n"
    )
    line = f"--config-dir mine {TINY} task=halved {PLAIN} {ALL_NEIGHBOURS} refit=true"
    curves = [pd.read_csv(run(line).run / "refit_history.csv") for run in (gnnrun, together)]
    pd.testing.assert_frame_equal(*curves, rtol=1e-4)


def test_a_search_finds_what_one_process_does(gnnrun, together):
    line = f"tune {TINY} epochs=4 trainer.optimizer=sgd {ALL_NEIGHBOURS} 'lr=interval(0.001,0.1)' trials=7 reruns=2"
    winners = [result_of(run(line).runs[0])["config"]["lr"] for run in (gnnrun, together)]
    assert winners[0] == pytest.approx(winners[1])


def test_what_cannot_be_shared_is_refused(together):
    assert "have no batch to share out. Add trainer=sampled." in refusal(f"{TINY} trainer.processes=2")
    assert "Use one process." in refusal(f"{sample_files.clicks()} trainer.processes=2")
    assert "each run is given 2" in together(f"{TINY} trainer=sampled trainer.processes=3", status=2).err
    assert "share one run at a time" in together(f"{TINY} trainer=sampled seed=0,1 jobs=2", status=2).err


def test_a_number_of_processes_in_a_config_is_not_overridden(together):
    Path("alone.yaml").write_text("trainer:\n  processes: 1\n")
    assert "Your config has trainer.processes=1" in together(f"alone.yaml {TINY} trainer=sampled", status=2).err


@pytest.mark.parametrize("line", ["--help", "list model", "--cfg job", f"check {TINY}"])
def test_a_command_that_trains_nothing_waits_for_no_other_task(gnnrun, monkeypatch, line):
    step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_NODEID": "0", "SLURM_LOCALID": "0"}
    for name, value in step.items():
        monkeypatch.setenv(name, value)
    assert gnnrun(line).out


def test_a_search_is_not_resumed_by_a_team_of_another_size(gnnrun, together):
    gnnrun(f"tune {TINY} epochs=1 trainer=sampled lr=0.1,0.01 trials=2 reruns=2")
    (search,) = Path("outputs/searches").iterdir()
    assert "this one has trainer.processes=1" in together(f"resume {search}", status=2).err
