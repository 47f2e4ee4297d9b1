"""A probe that cannot reach the messages is refused, and one that can is not."""

from pathlib import Path

import pytest
import sample_files
import torch
from helpers import TINY, assemble, same, text_table

from gnnrun.runs.probing.by_name import check_probes

MODELS = """
import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric.nn import ChebConv, GCNConv
from torch_geometric.utils import scatter

from gnnrun.models.encoder import Encoder, Encoding


class Own(Encoder):
    def __init__(self, in_channels: int, out_channels: int, nodes: int, kind: str):
        super().__init__()
        self.kind = kind
        self.chebyshev = ChebConv(in_channels, out_channels, 2)
        self.cached = GCNConv(in_channels, out_channels, cached=True)
        self.send, self.head = nn.Linear(in_channels, 8, bias=False), nn.Linear(8, out_channels)
        self.table = nn.Parameter(torch.randn(nodes, 8))
        if kind == "zero_initialised":
            nn.init.zeros_(self.head.weight)

    def forward(self, graph):
        scale = torch.ones(graph.num_edges) if graph.message_scale is None else graph.message_scale
        if self.kind == "chebyshev":
            out = self.chebyshev(graph.x, graph.edge_index, graph.edge_weight)
        elif self.kind == "cached":
            out = self.cached(graph.x, graph.edge_index, scale.detach())
        else:
            out = self.head(self.gather(graph, scale))
        layers = {"no_layers": [], "detached_layers": [out.detach()]}.get(self.kind, [out])
        return Encoding(out, layers)

    def gather(self, graph, scale):
        source, target = graph.edge_index
        scale = {
            "cancelled": scale / scale,
            "averaged": scale.mean().expand_as(scale),
            "random": torch.rand_like(scale),
            "detached": scale.detach(),
            "edge_order": torch.linspace(0, 1, len(scale)),
        }.get(self.kind, scale)
        rows = self.table if self.kind == "featureless" else self.send(graph.x)
        reduce = self.kind if self.kind in ("mean", "max") else "sum"
        rows = scatter(rows[source] * scale[:, None], target, 0, graph.num_nodes, reduce)
        return F.layer_norm(rows, (8,)) if self.kind == "layer_norm" else rows
"""
OWN = "--config-dir mine model=own"
SHAPES = "dataset=ba_shapes"


@pytest.fixture(autouse=True)
def own_models(isolated):
    Path("mine/model").mkdir(parents=True)
    Path("mine/own_models.py").write_text(MODELS)
    Path("mine/model/own.yaml").write_text("# @package _global_\nmodel:\n  _target_: own_models.Own\n  kind: sum\n")


@pytest.mark.parametrize("kind", ["chebyshev", "cached", "cancelled", "averaged", "random"])
def test_a_model_that_the_scales_do_not_act_on_is_refused_before_training(gnnrun, kind):
    message = gnnrun(f"{OWN} model.kind={kind} {TINY} probes=[stability]", status=2).err
    assert "graph.message_scale" in message and "multiply each message" in message


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{TINY} model=mlp probes=[stability]", "reads no edges"),
        (f"{TINY} graph=none probes=[stability]", "has no edges"),
        (f"{TINY} model=node2vec task=walks probes=[stability]", "passes no messages"),
        (f"{TINY} model=filter model.taps=1 probes=[stability]", "passes no messages"),
        (f"{SHAPES} model=mlp probes=[explanation]", "reads no edges"),
        (f"{OWN} {SHAPES} model.kind=chebyshev probes=[explanation]", "graph.message_scale"),
        (f"{OWN} {SHAPES} model.kind=detached probes=[explanation]", "no gradient"),
    ],
)
def test_the_refusal_names_its_cause(gnnrun, line, cause):
    assert cause in " ".join(gnnrun(line, status=2).err.split())


@pytest.mark.parametrize("kind", ["zero_initialised", "layer_norm", "mean", "max", "detached"])
def test_a_model_that_the_scales_act_on_passes(gnnrun, kind):
    assert "120 nodes" in gnnrun(f"check {OWN} model.kind={kind} {TINY} probes=[stability]").out


@pytest.mark.parametrize(
    "line",
    [
        lambda: f"{TINY} model=sage aggregation=max feature_norm=batch",
        lambda: f"{TINY} model=sage aggregation=janossy",
        lambda: f"{TINY} layers=64 feature_norm=layer",
        lambda: f"{TINY} model=gin layers=64",
        lambda: "dataset=sbm dataset.size=4000 model=gat trainer=sampled",
        lambda: f"{sample_files.series()} model=graph_conv_lstm graph=learned",
        sample_files.ratings,
        lambda: f"{sample_files.triples()} model=rgcn",
    ],
)
def test_the_check_passes_built_in_models_and_changes_nothing(line):
    experiment = assemble(line())
    weights = {name: values.clone() for name, values in experiment.modules.state_dict().items()}
    random_state = torch.get_rng_state()
    check_probes(experiment, ["stability"])
    assert torch.equal(torch.get_rng_state(), random_state)
    assert same(dict(experiment.modules.state_dict()), weights)
    assert experiment.encoder.training


def test_a_saved_run_is_not_probed_and_is_explained_without_edges(gnnrun):
    run = gnnrun(f"{OWN} model.kind=chebyshev {TINY} epochs=5").run
    assert "graph.message_scale" in gnnrun(f"probe {run} stability --trust", status=2).err
    assert not (run / "stability.csv").exists()

    shown = gnnrun(f"explain {run} --item 3 --steps 5 --trust").out
    assert "No edges" in shown and "graph.message_scale" in shown and "these edges" not in shown
    assert "these features" in shown and "these nodes" in shown
    assert text_table(run / "explanations/3/edges.csv").empty


def test_a_model_that_reads_no_features_is_explained_by_its_edges(gnnrun):
    run = gnnrun(f"{OWN} model.kind=featureless {TINY} epochs=5").run
    shown = gnnrun(f"explain {run} --item 3 --steps 5 --trust").out
    assert "No features" in shown and "No nodes" in shown and "these edges" in shown


def test_a_model_that_reads_the_order_of_the_edges_is_not_equivariant(gnnrun):
    done = gnnrun(f"{OWN} model.kind=edge_order {TINY} epochs=1 probes=[equivariance]")
    assert done.metrics["equivariance/relative_change"] > 0.01


def test_the_depth_probe_claims_nothing_about_layers_that_it_cannot_reach(gnnrun):
    run = gnnrun(f"{OWN} model.kind=detached_layers {TINY} epochs=1").run
    assert set(text_table(run / "depth.csv")["gradient_norm"]) == {""}
    assert "no layers" in gnnrun(f"{OWN} model.kind=no_layers {TINY} epochs=1", status=1).result["error"]
