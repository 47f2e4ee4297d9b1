"""The group `transform` in whole runs: what it may see, how often it is computed, and saved runs."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import yaml
from helpers import CONFIGS, assemble, refusal, result_of, text_table, trained

import gnnrun as package
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.graphs.transforms.outcomes import Outcomes
from gnnrun.graphs.transforms.random_walk import RandomWalk
from gnnrun.runs.assembly import Assembler

pytestmark = pytest.mark.usefixtures("without_plots")

SMALL = "dataset=sbm dataset.size=120 split=random"
BY_NAME = "transform=pyg transform.name="
OWN_TRANSFORM = """
from pathlib import Path

import torch
from torch_geometric.transforms import BaseTransform

Path("imported").touch()


class Degree(BaseTransform):
    def __init__(self, scale: float):
        self.scale = scale

    def forward(self, data):
        data.degree = self.scale * torch.bincount(data.edge_index[0], minlength=data.num_nodes)
        return data
"""
OWN_LIST = """
transform:
  - _target_: torch_geometric.transforms.AddRandomWalkPE
    walk_length: 2
  - {_target_: degrees.Degree, scale: 2.0}
"""


def config_of(line):
    return plan_jobs(shlex.split(line), CONFIGS)[0].config


def with_other_links(line, change):
    """A task, and its assembler and config. The assembler's data then has other links."""
    assembler = Assembler()
    config = config_of(line)
    task = assembler.assemble(config).task
    network = assembler.last.record
    index = change(network.links.index.copy(), task.parts)
    assembler.last = assembler.last._replace(record=replace(network, links=replace(network.links, index=index)))
    return task, assembler, config


@pytest.mark.parametrize("transform", ["transform=random_walk", "transform=laplacian", f"{BY_NAME}GDC"])
def test_held_out_links_shape_nothing(monkeypatch, transform):
    def move_held_out(index, parts):
        held_out = np.concatenate([parts.val, parts.test])
        index[1, held_out] = np.roll(index[1, held_out], 1)
        return index

    task, assembler, config = with_other_links(f"{SMALL} task=link {transform}", move_held_out)
    monkeypatch.setattr("gnnrun.tasks.links.link.split_links", lambda *_: task.split)
    other = Assembler(last=assembler.last._replace(outcomes=Outcomes())).assemble(config).task
    assert not np.array_equal(other.data.links.index, task.data.links.index)
    assert torch.equal(other.graph.x, task.graph.x)
    assert torch.equal(other.graph.edge_index, task.graph.edge_index)


@pytest.mark.parametrize("transform", ["random_walk", "laplacian"])
def test_held_out_nodes_shape_nothing_in_training(transform):
    def join_test_nodes_to_the_first(index, parts):
        index[0, np.isin(index[1], parts.test)] = parts.train[0]
        return index

    line = f"{SMALL} split.inductive=true transform={transform}"
    task, assembler, config = with_other_links(line, join_test_nodes_to_the_first)
    other = assembler.assemble(config).task
    for part in ("train", "val"):
        assert torch.equal(other.views[part].graph.x, task.views[part].graph.x)
    assert not torch.equal(other.views["test"].graph.x, task.views["test"].graph.x)


def test_encodings_are_scaled_on_the_training_nodes():
    task = assemble(f"{SMALL} transform=random_walk transform.walk_length=4").task
    assert task.data.feature_names[16:] == [f"random walk {step}" for step in (1, 2, 3, 4)]
    of_training = task.graph.x[task.parts.train, 17:]
    torch.testing.assert_close(of_training.mean(0), torch.zeros(3), atol=1e-4, rtol=0)
    torch.testing.assert_close(of_training.std(0, correction=0), torch.ones(3), atol=1e-4, rtol=0)


def test_a_sweep_computes_an_encoding_once(gnnrun, monkeypatch):
    calls = []
    apply = RandomWalk.apply
    monkeypatch.setattr(RandomWalk, "apply", lambda *arguments: calls.append(1) or apply(*arguments))
    outcome = gnnrun(f"{SMALL} epochs=2 transform=none,random_walk seed=0,1")
    assert len(calls) == 1
    assert len({result_of(run)["data_fingerprint"] for run in outcome.runs}) == 1
    assert "vs best" in outcome.out


@pytest.mark.parametrize(
    "data", [SMALL, f"{SMALL} task=link", f"{SMALL} task=contrast", f"{SMALL} trainer=sampled", "dataset=csl"]
)
def test_signs_are_flipped_in_training_alone(data):
    experiment = assemble(f"{data} transform=laplacian")
    task, encoder = experiment.task, experiment.encoder
    seen = []
    for name in ("forward", "mean_output"):
        method = getattr(encoder, name)
        setattr(encoder, name, lambda graph, method=method: seen.append(graph.x) or method(graph))
    batch = next(iter(task.batches(torch.Generator().manual_seed(0))))

    def features(is_training):
        seen.clear()
        experiment.modules.train(is_training)
        torch.manual_seed(0)
        task.loss(encoder, batch)
        return seen[0]

    plain, flipped = features(is_training=False), features(is_training=True)
    assert (flipped[:, -8:] * plain[:, -8:] < 0).any()
    if "contrast" not in data:  # It also hides features at random.
        assert torch.equal(flipped.abs(), plain.abs())
        assert torch.equal(flipped[:, :-8], plain[:, :-8])


def test_random_walks_separate_the_rings_that_message_passing_cannot():
    line = "dataset=csl skip=residual task.batch_size=16"
    assert trained(f"{line} epochs=2")[1]["test/accuracy"] == pytest.approx(0.1)
    assert trained(f"{line} epochs=15 transform=random_walk")[1]["test/accuracy"] >= 0.95


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ("network", "transform=virtual_node"),
        ("network", f"{BY_NAME}GDC"),
        ("labelled_edges", "transform=virtual_node"),
        ("typed", "transform=virtual_node model=rgcn"),
        ("collection", "transform=laplacian"),
    ],
)
def test_a_saved_run_transforms_new_data_as_it_did_its_own(gnnrun, files, options):
    run = gnnrun(f"{getattr(sample_files, files)()} epochs=3 {options}").run
    saved = pd.read_csv(run / "predictions.csv").drop(columns=["split", "label"])
    again = package.load(run).predict(nodes="nodes.csv", edges="edges.csv")
    assert not saved["id"].str.contains("virtual").any()
    pd.testing.assert_frame_equal(again[saved.columns], saved, check_dtype=False, atol=1e-4)


@pytest.mark.parametrize("files", ["network", "triples"])
def test_a_virtual_node_is_never_proposed_as_a_link(gnnrun, files):
    run = gnnrun(f"{getattr(sample_files, files)()} task=link transform=virtual_node epochs=2").run
    gnnrun(f"predict {run} --top 1000 --out links.csv --embeddings rows.csv")
    ids = set(text_table("rows.csv")["id"])
    assert set(text_table("links.csv")["target"]) <= ids
    assert not any("virtual" in name for name in ids)


@pytest.mark.parametrize(("files", "item", "real"), [("network", "n3", "n3"), ("collection", "g1", "0")])
def test_explanations_name_real_ids_and_mark_the_virtual_node(files, item, real):
    experiment = assemble(f"{getattr(sample_files, files)()} transform=virtual_node")
    task = experiment.task
    target = task.predictor.explanation_target(task.model_with(experiment.encoder), task.data, item)
    assert real in target.node_names
    assert target.node_names[-1] == "(virtual node 1)"
    assert (len(target.node_names), len(target.feature_names)) == target.graph.x.shape


def test_own_transforms_are_kept_with_the_run_and_need_trust(gnnrun):
    Path("mine").mkdir()
    Path("mine/degrees.py").write_text(OWN_TRANSFORM)
    Path("mine/config.yaml").write_text(OWN_LIST)
    outcome = gnnrun(f"mine/config.yaml {sample_files.network()} epochs=2")
    assert "Joined to the nodes' features, from Degree: degree." in outcome.out + outcome.err
    Path("mine/degrees.py").unlink()
    Path("imported").unlink()

    for command in (f"predict {outcome.run} --out again.csv", f"{outcome.run}/config.yaml"):
        assert "degrees.Degree" in gnnrun(command, status=2).err
    line = f"{sample_files.network()} epochs=2 init_from={outcome.run}"
    assert "init_from needs the same" in gnnrun(line, status=2).err
    assert not Path("imported").exists()
    gnnrun(f"predict {outcome.run} --trust --out again.csv")
    assert text_table("again.csv")["prediction"].equals(text_table(outcome.run / "predictions.csv")["prediction"])


def test_a_runs_config_cannot_hide_a_class_in_a_list_of_transforms(gnnrun):
    listed = "transform.transforms=[{_target_:torch_geometric.transforms.TwoHop}]"
    path = gnnrun(f"{SMALL} epochs=2 transform=compose {listed}").run / "config.yaml"
    gnnrun(f"{path}")  # PyG's own need no trust.
    config = yaml.safe_load(path.read_text())
    for transforms, message in [
        ([{"_target_": "pathlib.Path"}], "--trust"),
        ([{"_target_": "gnnrun.runs.assembly.Assembler"}], "is no transform"),
        ("${oc.decode:'[{_target_: pathlib.Path}]'}", "cannot set transform.transforms"),
    ]:
        config["transform"]["transforms"] = transforms
        path.write_text(yaml.safe_dump(config))
        assert message in gnnrun(f"{path}", status=2).err


def test_a_config_from_before_the_group_repeats_its_run(gnnrun):
    first = gnnrun(f"{SMALL} epochs=2")
    config = yaml.safe_load((first.run / "config.yaml").read_text())
    del config["transform"]
    Path("old.yaml").write_text(yaml.safe_dump(config))
    assert gnnrun("old.yaml").metrics["test/accuracy"] == first.metrics["test/accuracy"]


def test_init_from_takes_over_the_transform(gnnrun):
    run = gnnrun(f"{SMALL} epochs=2 task=contrast {BY_NAME}AddRandomWalkPE +transform.args.walk_length=3").run
    transform = gnnrun(f"{SMALL} epochs=2 init_from={run}").result["config"]["transform"]
    assert (transform["name"], transform["args"]) == ("AddRandomWalkPE", {"walk_length": 3})
    assert "transform=pyg" in gnnrun(f"{SMALL} epochs=2 init_from={run} transform=laplacian", status=2).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("transform=pyg", "transform.name=GDC"),
        (f"{BY_NAME}GCD", "Did you mean GDC?"),
        (f"{BY_NAME}GDC +transform.args.exakt=false", "no option transform.args.exakt. Did you mean exact?"),
        (f"{BY_NAME}OneHotDegree", "needs +transform.args.max_degree=..."),
        (f"{BY_NAME}SIGN +transform.args.K=two", "transform.args.K=two must be a valid integer"),
        (f"{BY_NAME}RandomLinkSplit", "splits the data"),
        (f"{BY_NAME}RemoveTrainingClasses", "reads labels"),
        (f"{BY_NAME}KNNGraph", "compiled extras. Use graph=knn"),
        (f"{BY_NAME}Distance", "needs the nodes' positions"),
        (f"{BY_NAME}LargestConnectedComponents dataset.degree=1", "removes or reorders nodes"),
        ("transform=compose", "transform.transforms needs a list"),
        ("transform=compose transform.transforms=[TwoHop]", "transform.transforms[0] must name a class"),
        ("transform=compose transform.transforms=[{_target_:functools.partial}]", "is no transform"),
        ("transform=laplacian transform.k=0", "transform.k=0 must be"),
        ("transform=virtual_node task=cluster", "adds nodes"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(options, message):
    assert message in refusal(f"{SMALL} {options}")


def test_sensor_data_takes_no_transform():
    assert "not for sensor data" in refusal(f"{sample_files.series()} transform=random_walk")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (f"{BY_NAME}ToUndirected", "leaves this data as it is"),
        (f"{BY_NAME}TwoHop model=mlp", "changes only the edges"),
        ("transform=random_walk task=walks model=node2vec", "changes only the features"),
    ],
)
def test_a_transform_without_effect_is_refused(gnnrun, options, reason):
    assert reason in gnnrun(f"{SMALL} {options}", status=2).err


OF_EDGES = """
from torch_geometric.transforms import BaseTransform


class Span(BaseTransform):
    def forward(self, data):
        data.span = (data.edge_index[0] - data.edge_index[1]).abs()
        return data
"""


@pytest.mark.filterwarnings("error:Training read the edges")
def test_a_saved_run_knows_an_edge_attribute_in_a_graph_with_as_many_nodes(gnnrun):
    Path("spans.py").write_text(OF_EDGES)
    Path("spans.yaml").write_text("transform:\n  - _target_: spans.Span\n")
    run = gnnrun(f"spans.yaml {SMALL} model=gine epochs=1").run
    model = package.load(run, trust=True)
    nodes = pd.DataFrame(np.eye(3, 16), columns=[f"x{column}" for column in range(16)]).assign(id=list("abc"))
    edges = pd.DataFrame({"source": ["a"], "target": ["b"]})
    with_a_lone_node = model.predict(nodes=nodes, edges=edges)
    pd.testing.assert_frame_equal(model.predict(nodes=nodes[:2], edges=edges), with_a_lone_node[:2], atol=1e-5)
