"""A PyG data set's own `transform` and `pre_transform`, and the attributes that it holds."""

import shlex
from pathlib import Path

import pytest
import torch
import yaml
from helpers import assemble
from torch_geometric import transforms
from torch_geometric.datasets import KarateClub

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.store.migrations.records import upgrade_record

KARATE = "torch_geometric.datasets.KarateClub"
WALKS = {"_target_": "torch_geometric.transforms.AddRandomWalkPE", "walk_length": 3, "attr_name": "pe"}
OWN_DATASETS = """
import torch
from torch_geometric.data import HeteroData, InMemoryDataset


class Library(InMemoryDataset):
    processed_file_names = ["data.pt"]

    def __init__(self, root, transform=None, pre_transform=None):
        super().__init__(root, transform, pre_transform)
        self.load(self.processed_paths[0])

    def process(self):
        data = HeteroData()
        data["author"].x = torch.arange(60.0).view(30, 2)
        data["author"].y = torch.arange(30) % 2
        data["paper"].x = torch.ones(10, 1)
        data["paper"].year = torch.arange(10)
        data["author", "writes", "paper"].edge_index = torch.stack([torch.arange(30), torch.arange(30) % 10])
        self.save([data if self.pre_transform is None else self.pre_transform(data)], self.processed_paths[0])
"""


def of_pyg(name, **arguments):
    return {"_target_": f"torch_geometric.transforms.{name}", **arguments}


def assembled(options="", **dataset):
    Path("mine/dataset").mkdir(parents=True, exist_ok=True)
    Path("mine/library.py").write_text(OWN_DATASETS)
    Path("mine/dataset/own.yaml").write_text(yaml.safe_dump(dataset))
    jobs = plan_jobs(shlex.split(f"dataset=own split=random {options}"), Configs(["mine"]))
    return Assembler().assemble(jobs[0].config)


def test_an_encoding_of_the_data_set_reaches_the_model():
    experiment = assembled(_target_=KARATE, transform=WALKS)
    expected = transforms.AddRandomWalkPE(3)(KarateClub()[0]).random_walk_pe[:, 1:]
    of_training = expected[experiment.task.parts.train]
    scaled = (expected - of_training.mean(0)) / of_training.std(0, correction=0)
    torch.testing.assert_close(experiment.task.graph.x[:, 35:], scaled, atol=1e-4, rtol=0)
    assert "joined to the nodes' features: pe." in " ".join(experiment.notes)


@pytest.mark.parametrize("options", ["task=link", "split.inductive=true", "transform.data_encodings=false"])
def test_it_is_left_out_with_a_note_where_it_would_leak_or_is_unwanted(options):
    experiment = assembled(options, _target_=KARATE, transform=WALKS)
    assert experiment.task.graph.x.shape[1] == 34
    assert "not used: pe." in " ".join(experiment.notes)


@pytest.mark.parametrize("options", ["task=link", "split.inductive=true"])
@pytest.mark.parametrize(
    "transform",
    [of_pyg("TwoHop"), of_pyg("LocalDegreeProfile"), of_pyg("AddRandomWalkPE", walk_length=3, attr_name=None)],
)
def test_one_that_changes_edges_or_features_is_refused_where_it_would_leak(options, transform):
    with pytest.raises(InputError, match=r"dataset\.transform: .* could leak into training"):
        assembled(options, _target_=KARATE, transform=transform)


def test_it_is_refused_as_a_pre_transform_and_for_a_data_set_that_is_chosen_by_name():
    with pytest.raises(InputError, match=r"dataset\.pre_transform: AddMetaPaths"):
        paths = of_pyg("AddMetaPaths", metapaths=[[["author", "paper"], ["paper", "author"]]])
        steps = [of_pyg("ToUndirected"), paths]
        assembled("split.inductive=true", _target_="library.Library", root="library", pre_transform=steps)
    listed = "[{_target_:torch_geometric.transforms.TwoHop}]"
    with pytest.raises(InputError, match="TwoHop changes the graph before the split"):
        assemble(f"dataset=pyg dataset.name=KarateClub task=link split=random +dataset.args.transform={listed}")


def test_one_that_cannot_leak_is_accepted_where_links_are_held_out():
    experiment = assembled("task=link", _target_=KARATE, transform=[of_pyg("Constant"), of_pyg("NormalizeFeatures")])
    assert experiment.task.graph.x.shape[1] == 35


def test_a_data_set_that_is_chosen_by_name_takes_one_too():
    listed = "[{_target_:torch_geometric.transforms.AddRandomWalkPE,walk_length:3}]"
    experiment = assemble(f"dataset=pyg dataset.name=KarateClub split=random +dataset.args.transform={listed}")
    assert experiment.task.data.feature_names[34:] == [f"random_walk_pe {step}" for step in (1, 2, 3)]


def test_runs_of_the_first_release_go_on_without_it():
    config = assembled(_target_=KARATE).config.to_plain()
    del config["transform"]
    assert upgrade_record({"format": 1, "config": config})["config"]["transform"]["data_encodings"] is False


def test_a_typed_graph_gets_both_its_transforms_even_in_a_root_that_was_processed_before():
    assembled(_target_="library.Library", root="library")
    pre_transform = of_pyg("Compose", transforms=[of_pyg("Constant", value=7.0), of_pyg("ToUndirected")])
    transform = [of_pyg("AddMetaPaths", metapaths=[[["author", "paper"], ["paper", "author"]]])]
    experiment = assembled(_target_="library.Library", root="library", pre_transform=pre_transform, transform=transform)
    record = experiment.record
    assert record.links.type_names == ("author writes paper", "author metapath_0 author")
    assert (experiment.task.graph.x.to_dense() == 7).any(1).all()
    assert "No built-in model reads these attributes of the data: year." in " ".join(experiment.notes)


def test_diffusion_becomes_the_edges_weights():
    graph = assembled(_target_=KARATE, transform=of_pyg("GDC")).task.graph
    assert graph.edge_attr is None
    torch.testing.assert_close(torch.zeros(34).index_add(0, graph.edge_index[1], graph.edge_weight), torch.ones(34))


def test_a_random_transform_gives_the_same_data_each_time():
    split = of_pyg("RandomNodeSplit", num_val=5, num_test=5)
    fingerprints = set()
    for seed in (0, 1):
        torch.manual_seed(seed)
        fingerprints.add(assembled(_target_=KARATE, transform=split).record.fingerprint)
    assert len(fingerprints) == 1


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        ("TwoHop", "dataset.transform must name a class"),
        (of_pyg("TwoHop", hops=2), "TwoHop has no option dataset.transform.hops"),
        (of_pyg("RandomLinkSplit"), "returned a tuple"),
        (of_pyg("VirtualNode"), "would be labelled and scored"),
    ],
)
def test_what_cannot_work_is_refused(transform, message):
    with pytest.raises(InputError, match=message):
        assembled(_target_=KARATE, transform=transform)
