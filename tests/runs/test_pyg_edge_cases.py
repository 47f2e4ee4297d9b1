"""Bridged and named models where an input is missing, a graph is one node, or an option can do nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import torch_geometric.nn as pyg
from helpers import TINY, assemble, edit, trained
from pandas.testing import assert_frame_equal

from gnnrun import load
from gnnrun.data.graph import Graph, Members
from gnnrun.errors import InputError, RunWarning
from gnnrun.models.encoders.pyg.arguments import Facts
from gnnrun.models.encoders.pyg.stack import PyGStack
from gnnrun.models.encoders.pyg.whole import WholeModel

pytestmark = pytest.mark.usefixtures("without_plots")


def whole(name, options="", root="layers: 2\nhidden: 8\n"):
    Path("mine/model").mkdir(parents=True, exist_ok=True)
    target = f"torch_geometric.nn.models.{name}"
    Path("mine/model/whole.yaml").write_text(f"# @package _global_\nmodel: {{_target_: {target}, {options}}}\n{root}")
    return "--config-dir mine model=whole"


def error_of(gnnrun, line):
    return " ".join(gnnrun(f"check {line}", status=2).err.split())


def test_sampling_learns_what_only_the_degree_tells():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    edges = [(source, node) for node in range(100) for source in rng.choice(100, 5 + 15 * y[node], replace=False)]
    np.savez("degrees.npz", x=np.c_[np.ones(100), rng.normal(size=100)], y=y, edge_index=np.array(edges).T)
    data = "dataset=npz dataset.path=degrees.npz dataset.directed=true dataset.scaling=none"
    _, metrics = trained(f"{data} model=pna layers=1 dropout=0 hidden=8 epochs=40 trainer=sampled trainer.fanout=4")
    assert metrics["test/accuracy"] == 1


def test_repeated_edges_are_noted_only_in_sampling():
    for trainer in ("full", "sampled"):
        notes = assemble(f"{TINY} model=pyg model.conv=GATConv trainer={trainer}").notes
        assert any("edges are repeated" in note for note in notes) == (trainer == "sampled")


@pytest.mark.filterwarnings("error::gnnrun.errors.RunWarning")
@pytest.mark.parametrize("model", ["gine", "gat"])
def test_new_edges_without_weights_have_the_weight_one(gnnrun, model):
    data = sample_files.network()
    nodes, edges = pd.read_csv("nodes.csv"), pd.read_csv("edges.csv")
    edit("edges.csv", lambda table: table.assign(weight=1 + table.index % 3))
    saved = load(gnnrun(f"{data} model={model} hidden=8 epochs=1").run)
    with pytest.warns(RunWarning, match="every edge has the weight 1"):
        assert_frame_equal(saved.predict(nodes, edges=edges), saved.predict(nodes, edges=edges.assign(weight=1)))
    assert len(saved.predict(nodes.head(1), edges=pd.DataFrame())) == 1


class WithMean(pyg.MessagePassing):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.linear = pyg.Linear(in_channels, out_channels)

    def forward(self, x, edge_index, batch):
        return self.linear(x + pyg.global_mean_pool(x, batch)[batch])


def test_a_layer_that_requires_batch_gets_it_for_one_network_too():
    encoder = PyGStack(conv=WithMean, in_channels=1, out_channels=2, layers=1)
    linear = encoder.blocks[0].layer.layer.conv.linear
    x, no_edges = torch.tensor([[1.0], [3], [8]]), torch.zeros(2, 0, dtype=torch.long)
    torch.testing.assert_close(encoder(Graph(x, no_edges)).output, linear(x + 4))
    batch = Graph(x, no_edges, batch=torch.tensor([0, 0, 1]), num_graphs=2)
    torch.testing.assert_close(encoder(batch).output, linear(x + torch.tensor([[2], [2], [8]])))
    assert encoder.capabilities.reach is None


def test_a_model_with_a_readout_is_refused_for_that(gnnrun):
    line = f"{whole('AttentiveFP', 'num_timesteps: 2')} {sample_files.molecules()}"
    assert "AttentiveFP returns a row for each graph" in error_of(gnnrun, line)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("MLP", "+model.channel_list=[3,5,3]", "model.channel_list cannot be set"),
        ("GCN", "layers=1 hidden=8,16", "hidden=8,16 has no effect"),
        ("GCN", "layers=1 dropout=0,0.5", "dropout=0,0.5 has no effect"),
        ("GCN", "layers=1 +model.act=tanh", "model.act=tanh has no effect"),
        ("GAT", "layers=1 dropout=0,0.5", None),
        ("GCN", "layers=1 +model.jk=cat hidden=8,16 dropout=0,0.5", None),
        ("MLP", "dropout=0", None),
    ],
)
def test_an_option_of_a_whole_model_acts_or_is_refused(gnnrun, name, options, message):
    line = f"{whole(name)} {TINY} {options}"
    if message is None:
        assert "No problems" in gnnrun(f"check {line}").out
    else:
        assert message in error_of(gnnrun, line)


@pytest.mark.parametrize(
    ("options", "key", "with_an_effect"),
    [
        ("model=pyg model.conv=GATConv +model.args.heads=2 +model.args.concat=false", "model.args.concat", "layers=2"),
        ("model=pyg model.conv=GATConv +model.args.concat=false layers=2", "model.args.concat", "+model.args.heads=2"),
        ("trainer.warmup=1", "trainer.warmup", "trainer.schedule=cosine"),
        ("trainer.warmup=999 trainer.schedule=step", "trainer.schedule", "epochs=2000"),
        ("model.input_dropout=0.1 model.dropout_at=after layers=2", "model.dropout_at", "skip=residual"),
    ],
)
def test_an_option_is_refused_only_where_it_does_nothing(gnnrun, options, key, with_an_effect):
    depth = "layers=1" if with_an_effect == "layers=2" else ""
    assert f"error: {key}=" in error_of(gnnrun, f"{TINY} {options} {depth}")
    assert "No problems" in gnnrun(f"check {TINY} {options} {with_an_effect}").out


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ("model=pyg model.args.heads=2", "needs a plus: +model.args.heads="),
        ("model=pyg model.heads=2", "write +model.args.heads="),
        ("model=pyg model.conw=GATConv", "Did you mean model.conv?"),
        ("model.conv=GCNConv", "It is one with model=pyg."),
        ("model=pyg model.conv=PNAConv +model.args.towers=3 hidden=8", "out_channels % towers == 0"),
    ],
)
def test_a_likely_mistake_gets_the_hint_that_mends_it(gnnrun, options, hint):
    assert hint in error_of(gnnrun, options)


def test_a_performer_is_refused_where_graphs_share_a_batch(gnnrun):
    performer = "model=pyg model.conv=GPSConv +model.args.attn_type=performer"
    assert "padding of a batch" in error_of(gnnrun, f"dataset=csl {performer}")
    assert "No problems" in gnnrun(f"check {TINY} {performer}").out


def test_a_search_does_not_take_one_idle_warm_up_for_all():
    assert "trainer.warmup" not in assemble(f"{TINY} trainer.warmup=1").unused_options()


@pytest.mark.parametrize(
    "wiring",
    [
        "",
        "skip=learned",
        "model.linear_head=true",
        "skip=concat",
        "skip=initial",
        "model.input_map=linear",
        "model.feed_forward=true",
    ],
)
def test_the_place_of_dropout_is_unused_just_where_training_is_the_same(wiring):
    outputs = []
    for place in ("before", "after"):
        experiment = assemble(f"{TINY} model=gin layers=3 model.input_dropout=0.1 model.dropout_at={place} {wiring}")
        outputs.append(experiment.encoder.train()(experiment.task.graph).output)
    assert ("model.dropout_at" in experiment.unused_options()) == torch.equal(*outputs)


def test_a_tasks_dropout_is_not_held_against_a_model_without_any(gnnrun):
    model = whole("GraphUNet", "depth: 2", root="hidden: 8\n")
    assert "dropout" not in gnnrun(f"check {model} {sample_files.molecules()}").out
    assert "trains without the 0.5" in " ".join(gnnrun(f"check {model} {TINY} task=reconstruct").out.split())
    assert "dropout=0.2 has no effect" in error_of(gnnrun, f"{model} {TINY} dropout=0.2")


@pytest.mark.parametrize("source", [pyg.MLP, pyg.models.PMLP])
def test_a_batch_norm_trains_on_one_node_and_is_otherwise_torchs(source):
    encoder = WholeModel(source, {"hidden_channels": 8, "num_layers": 2}, 3, 2, Facts()).train()
    direct = source(in_channels=3, hidden_channels=8, out_channels=2, num_layers=2)
    direct.load_state_dict(encoder.model.layer.conv.state_dict())
    x, no_edges = torch.randn(5, 3), torch.zeros(2, 0, dtype=torch.long)
    torch.testing.assert_close(encoder(Graph(x, no_edges)).output, direct(x))
    assert encoder(Graph(x[:1], no_edges)).output.isfinite().all()


def test_a_norm_without_statistics_refuses_to_predict_one_node(gnnrun):
    saved = load(gnnrun(f"{whole('PMLP')} {sample_files.network()} epochs=1").run, trust=True)
    with pytest.raises(InputError, match=r"PMLP standardises over the nodes .* Give it more nodes"):
        saved.predict(pd.read_csv("nodes.csv").head(1), edges=pd.DataFrame())


@pytest.mark.parametrize("model", ["gine", "gated_gcn", "pna", "gps", "dmpnn"])
def test_a_named_model_says_that_it_ignores_types(model):
    notes = assemble(f"{sample_files.typed()} model={model} hidden=8").notes
    assert any("cannot take the data's edge types" in note for note in notes)


def test_the_attention_of_gpsconv_counts_towards_memory():
    batch = Graph(torch.zeros(1, 8), torch.zeros(2, 0), num_graphs=10**5, members=Members(most_nodes=9000))
    sizes = {"in_channels": 8, "out_channels": 2, "hidden": 8}
    with pytest.raises(InputError, match=r"attention of model\.conv=GPSConv needs about .* model\.args\.heads"):
        PyGStack(conv="GPSConv", **sizes).conflicts(batch)
    assert PyGStack(conv="GPSConv", args={"attn_type": "performer"}, **sizes).conflicts(batch) == []
