"""`model=pyg`, users' own layers and PyG's whole models, through the command line."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import torch_geometric.nn as pyg
from exported_models import predicted
from helpers import TINY, assemble, edit, fitted, refusal, trained
from task_examples import EXAMPLES

pytestmark = pytest.mark.usefixtures("without_plots")

OWN_LAYER = """
from pathlib import Path
from torch_geometric.nn import Linear, MessagePassing

Path("imported").touch()

class Differences(MessagePassing):
    def __init__(self, in_channels, out_channels, strength: float = 1.0, **kwargs):
        super().__init__(**kwargs)
        self.linear = Linear(-1, out_channels)
        self.strength = strength

    def forward(self, x, edge_index):
        x = self.linear(x)
        return x + self.strength * self.propagate(edge_index, x=x)

    def message(self, x_i, x_j):
        return x_j - x_i
"""


def edit_config(run, **model):
    result = json.loads((run / "result.json").read_text())
    result["config"]["model"] |= model
    (run / "result.json").write_text(json.dumps(result))


@pytest.mark.parametrize("name", [name for name in EXAMPLES if "-" not in name or "sampled" in name])
def test_every_task_trains(name):
    words = [word for word in EXAMPLES[name]().split() if not word.startswith(("model=", "model."))]
    conv = "ChebConv" if "sampled" in name else "PNAConv"
    experiment, metrics = trained(f"{' '.join(words)} model=pyg model.conv={conv} hidden=8 epochs=1")
    assert experiment.encoder.name == conv
    assert np.isfinite([value for key, value in metrics.items() if key.endswith("loss")]).all()


def test_a_saved_run_predicts_explains_and_exports(gnnrun):
    line = f"{sample_files.network()} model=pyg model.conv=PNAConv +model.args.towers=2 hidden=8 epochs=3"
    outcome = gnnrun(f"{line} skip=residual feature_norm=batch probes=[stability]")
    assert outcome.result["diagnosis"] is not None
    expected = predicted(gnnrun, outcome.run)
    saved = pd.read_csv(outcome.run / "predictions.csv")
    assert list(expected["prediction"]) == list(saved["prediction"])
    gnnrun(f"explain {outcome.run} --item {saved['id'][0]}")
    gnnrun(f"export {outcome.run} --out model")
    assert "torch-geometric==" in Path("model/requirements.txt").read_text()
    gnnrun(f"{sample_files.network()} init_from={outcome.run} epochs=1")


def test_the_degree_histogram_is_of_the_training_graphs_and_is_saved():
    task = assemble(f"{sample_files.collection()} model=pyg model.conv=PNAConv").task
    graph = task.data.batch(task.parts.train)
    degrees = [int((graph.edge_index[1] == node).sum()) for node in range(graph.num_nodes)]
    assert task.shape.degree_histogram == tuple(np.bincount(degrees))
    assert fitted(task)["shape"]["degree_histogram"] == task.shape.degree_histogram


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model.conv=GATconv", "Did you mean GATConv?"),
        ("model.conv=Linear", "is not one of the layers"),
        ("model.conv=SplineConv", "needs the compiled extra pyg-lib"),
        ("model.conv=collections.Counter", "must be a subclass of MessagePassing"),
        ("model.conv=GATConv +model.args.head=2", "no option model.args.head. Did you mean heads?"),
        ("model.conv=GATConv +model.args.heads=two", "must be a valid integer"),
        ("model.conv=GATConv +model.args.in_channels=-1", "is filled in"),
        ("model.conv=GCNConv +model.args.cached=true", "would keep the first graph"),
        ("model.conv=GCNConv +model.args.aggr=meen", "Could not resolve 'meen'"),
        ("model.conv=RGCNConv", "needs edge types"),
        ("model.conv=EGConv hidden=10", "divisible"),
        ("model.conv=GPSConv trainer=sampled", "GPSConv reads more than a sampled neighbourhood holds"),
    ],
)
def test_bad_options_are_refused(options, message):
    assert message in refusal(f"{TINY} model=pyg {options}")


def test_an_argument_reaches_the_base_class():
    encoder = assemble(f"{TINY} model=pyg model.conv=GCNConv +model.args.aggr=max").encoder
    assert [conv.aggr for conv in encoder.modules() if isinstance(conv, pyg.GCNConv)] == ["max", "max"]


def test_a_probe_that_cannot_work_is_refused(gnnrun):
    line = f"{sample_files.typed()} model=pyg model.conv=RGCNConv probes=[stability]"
    assert "passes no messages that graph.message_scale acts on" in gnnrun(line, status=2).err


def test_an_own_layer_is_copied_and_needs_trust(gnnrun):
    Path("mine").mkdir()
    Path("mine/convs.py").write_text(OWN_LAYER)
    data = sample_files.network()
    edit("edges.csv", lambda table: table.assign(weight=1 + table.index % 3))
    outcome = gnnrun(f"--config-dir mine {data} model=pyg model.conv=convs.Differences +model.args.aggr=mean epochs=2")
    run = outcome.run
    assert "Differences cannot take the data's edge weights." in outcome.out
    assert not list(Path(tempfile.gettempdir()).glob("convs_Differences_propagate_*"))
    Path("imported").unlink()

    assert "--trust" in gnnrun(f"predict {run} --out new.csv", status=2).err
    assert "--trust" in gnnrun(f"{run}/config.yaml", status=2).err
    assert "model.conv=convs.Differences" in gnnrun(f"--config-dir mine {data} init_from={run}", status=2).err
    config = run / "config.yaml"
    config.write_text(config.read_text().replace("convs.Differences", "${variant}"))
    assert "cannot set model.conv" in gnnrun(f"{config}", status=2).err
    assert not Path("imported").exists()

    shutil.rmtree("mine")
    gnnrun(f"predict {run} --out new.csv --trust")
    assert list(pd.read_csv("new.csv")["prediction"]) == list(pd.read_csv(run / "predictions.csv")["prediction"])


def test_a_strangers_run_cannot_name_a_class(gnnrun):
    run = gnnrun(f"{sample_files.network()} model=pyg epochs=1").run
    for model, message in [
        ({"conv": "torch.nn.Linear"}, "--trust"),
        ({"conv": "Sequential"}, "is not one of the layers"),
        ({"conv": "GINConv", "args": {"nn": {"_target_": "torch.nn.Linear"}}}, "error"),
        ({"conv": "GraphConv", "args": {"aggr": "torch.nn.Linear"}}, "Could not resolve"),
    ]:
        edit_config(run, **model)
        assert message in gnnrun(f"predict {run} --out new.csv", status=2).err


def test_a_whole_model_of_pyg_is_called_as_it_is(gnnrun):
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/whole.yaml").write_text(
        "# @package _global_\nmodel: {_target_: torch_geometric.nn.GraphSAGE, jk: cat}\nlayers: 3\nhidden: 8\n"
    )
    line = f"--config-dir mine {TINY} model=whole epochs=2"
    outcome = gnnrun(f"{line} +model.aggr=max")
    assert "mad_by_layer/3" in outcome.metrics

    graph = assemble(TINY).task.graph
    saved = pd.read_csv(outcome.run / "predictions.csv")
    chances = saved.filter(regex="^p_").to_numpy()
    direct = pyg.GraphSAGE(graph.x.shape[1], 8, 3, chances.shape[1], jk="cat", aggr="max")
    weights = torch.load(outcome.run / "weights.pt")
    direct.load_state_dict({name.removeprefix("encoder.model.layer.conv."): one for name, one in weights.items()})
    expected = direct(graph.x, graph.edge_index).softmax(1).detach().numpy()
    np.testing.assert_allclose(np.sort(chances, 1), np.sort(expected, 1), atol=1e-4)

    sampled = gnnrun(
        f"--config-dir mine {TINY} model=whole epochs=1 model._target_=torch_geometric.nn.GCN trainer=sampled"
    )
    assert "mad_by_layer/3" in sampled.metrics

    problems = gnnrun(f"{line} +model.num_layers=2 +model.agr=max", status=2).err
    assert "is set at the root: layers" in problems
    assert "Did you mean aggr?" in problems
    assert "skip=residual has no effect" in gnnrun(f"{line} skip=residual", status=2).err


def test_the_list_of_layers_needs_no_torch():
    script = "import sys; from gnnrun.cli.main import main; main(['list', 'conv']); assert 'torch' not in sys.modules"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "TransformerConv" in printed
    assert "cugraph-ops" in printed
