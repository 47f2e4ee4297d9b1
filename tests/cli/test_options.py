"""Every option takes effect, or is refused before anything runs."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, result_of

from gnnrun.training.loop import Training


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("layer=3", "Did you mean layers?"),
        ("+layer=3", "Did you mean layers?"),
        ("patience=3", "Did you mean trainer.patience?"),
        ("model=gnc", "Did you mean gcn?"),
        ("experiment=dpeth", "Did you mean depth?"),
        ("normalization=symetric", "Did you mean symmetric?"),
        ("reprot", "Did you mean report?"),
        ("model.heads=2", "not an option with model=gcn"),
        ("+model.heads=2", "has no option model.heads"),
        ("+model.layers=2", "is set at the root"),
        ("+model.in_channels=2", "comes from the data"),
        ("layers=0", "greater than or equal to 1"),
        ("layers=2,x", "layers=x must be a valid integer"),
        ("layers=2.5", "valid integer"),
        ("lr=nan", "finite"),
        ("self_loops=2", "valid boolean"),
        ("pooling=max", "pooling=max has no effect"),
        ("model=gcn,mlp normalization=mean", "has no effect with model=mlp"),
        ("model=sgc hidden=8", "hidden=8 has no effect"),
        ("layers=1 hidden=8", "no hidden layer"),
        ("layers=1,2 hidden=8,16", "no hidden layer"),
        ("model=mlp graph.k=3", "reads no edges"),
        ("graph=none drop_edge=0.5", "has no edges"),
        ("lr=null", "needs a number"),
        ("epochs=0 lr=0.1", "trains nothing"),
        ("model=gat hidden=20", "multiple of 8"),
        ("layers=2 layers=3", "given twice"),
        ("seed=1,1", "repeats a value"),
        ("'seed=range(1000000000)'", "more than 10,000 jobs"),
        ("device=cuda:63", "Use device=cpu"),
        ("device=gpu", "not a device"),
        ("split=public", "comes with no split"),
        ("hydra.sweep.subdir=x", "names each run's folder itself"),
        ("jobs=0", "whole number"),
        ("freeze=true", "without init_from"),
        ("probes=transfer", "several sizes"),
        ("dataset=sbm dataset.size=100000000000", "GB of memory"),
        ("hidden=16384 layers=5000", "trainer=sampled"),
        ("layers=2 3", "Cannot read '3'"),
        ("'output_dir=choice(a,b)'", "cannot be swept"),
        ("hydra.searchpath=mine", "must be a list"),
        ("--frobnicate", "unrecognized arguments"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(gnnrun, line, message):
    assert message in gnnrun(line, status=2).err
    assert not list(Path("outputs").glob("sweeps/*"))


def losses(line):
    experiment = assemble(f"{TINY} epochs=4 {line}")
    return [
        row["val/loss"]
        for row in Training(experiment.trainer, experiment.task, experiment.encoder).epochs(lambda validation: {})
    ]


@pytest.mark.parametrize(
    ("base", "options"),
    [
        (
            "",
            "layers=3 hidden=8 dropout=0.1 self_loops=false normalization=mean normalization=none skip=residual "
            "skip=initial skip=concat drop_edge=0.3 model.activation=tanh",
        ),
        (
            "",
            "feature_norm=batch feature_norm=layer feature_norm=pair lr=0.1 weight_decay=0.1 seed=1 split_seed=1 "
            "split.train=0.3 split.inductive=true graph=knn graph=none",
        ),
        (
            "weight_decay=0.1",
            "trainer.optimizer=adamw trainer.optimizer=sgd trainer.schedule=cosine trainer.schedule=step "
            "trainer.clip=0.01 trainer.precision=mixed",
        ),
        (
            "model=sage",
            "aggregation=sum aggregation=max aggregation=min aggregation=set aggregation=janossy self_loops=true "
            "normalization=symmetric",
        ),
        ("model=general", "model.message=mlp model.update=none model.update=add aggregation=set"),
        ("model=gat", "model.heads=2 model.output_heads=2 model.attention_dropout=0 self_loops=false"),
        (
            "model=gcnii layers=3",
            "model.alpha=0.5 model.theta=2 model.layer_weight_decay=1 skip=residual skip=concat feature_norm=pair "
            "drop_edge=0.3",
        ),
        (
            "model=graph_unet",
            "model.ratio=0.3 skip=none skip=concat dropout=0.3 model.input_dropout=0 feature_norm=layer "
            "normalization=mean",
        ),
        (
            "model=filter_gnn",
            "model.taps=2 model.shift=laplacian model.scaled=false model.lipschitz=1 normalization=mean "
            "self_loops=true",
        ),
        ("trainer=sampled", "trainer.fanout=2 trainer.batch_size=16 drop_edge=0.3"),
    ],
)
def test_every_option_takes_effect(base, options):
    curves = {option: tuple(losses(f"{base} {option}")) for option in ["", *options.split()]}
    assert len(set(curves.values())) == len(curves), curves


def test_help_and_version_load_nothing_heavy():
    script = (
        "import sys; from gnnrun.cli.main import main; main(['--help']); main(['--version']); "
        "print({'torch', 'hydra', 'mlflow'} & set(sys.modules))"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "gnnrun layers=2,16" in shown
    assert "gnnrun 0." in shown
    assert shown.endswith("set()\n")


def test_patience_stops_and_the_test_score_is_from_the_best_weights(gnnrun):
    long = gnnrun(f"{TINY} lr=0.1 trainer.patience=5")
    history = pd.read_csv(long.run / "history.csv")
    best = long.metrics["best_epoch"]
    assert long.metrics["epochs_run"] == len(history) == best + 5
    assert long.metrics["val/accuracy"] == pytest.approx(history["val/accuracy"].max())
    short = gnnrun(f"{TINY} lr=0.1 epochs={best}")
    assert (long.run / "predictions.csv").read_text() == (short.run / "predictions.csv").read_text()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_model_trained_on_cuda_predicts_on_the_cpu(gnnrun):
    done = gnnrun(f"{TINY} device=cuda trainer.precision=mixed epochs=20")
    gnnrun(f"predict {done.run} device=cpu --out again.csv")
    assert result_of(done.run)["device"].startswith("cuda")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv(done.run / "predictions.csv"), atol=1e-4)


@pytest.mark.parametrize(
    ("files", "line", "refused"),
    [
        ("series", "graph=proximity model=mlp graph.k=1", True),
        ("ratings", "model=linear", True),
        ("network", "graph=none normalization=mean", True),
        ("scans", "split.inductive=true", True),
        ("series", "graph=proximity model=mlp graph.k=1 pooling=sag", False),
        ("network", "graph=knn model=mlp graph.k=3 task=reconstruct", False),
    ],
)
def test_options_of_the_graph_are_refused_only_where_nothing_reads_them(gnnrun, files, line, refused):
    done = gnnrun(f"check {getattr(sample_files, files)()} {line}", status=2 if refused else 0)
    assert ("no effect" in done.err) == refused
