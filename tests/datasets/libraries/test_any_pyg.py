"""`dataset=pyg`. No test here downloads: each class is generated, has its raw files, or is refused first."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import assemble, refusal
from torch_geometric import datasets

from gnnrun.datasets.libraries.pyg_catalogue import REASONS

PYG = "dataset=pyg dataset.name="
ZINC = f"{PYG}ZINC task=graph data_dir=data"


def write_zinc(sizes):
    """Chains of atoms, in the form of ZINC's pickles."""
    raw = Path("data/ZINC/raw")
    raw.mkdir(parents=True)
    rng = np.random.default_rng(0)
    for part, count in sizes.items():
        molecules = []
        for _ in range(count):
            atoms = torch.from_numpy(rng.choice([0, 4, 20], 9))
            bonds = torch.diag(torch.from_numpy(rng.choice([1, 3], 8)), 1)
            molecules.append(
                {"atom_type": atoms, "bond_type": bonds + bonds.T, "logP_SA_cycle_normalized": torch.rand(1)}
            )
        (raw / f"{part}.pickle").write_bytes(pickle.dumps(molecules))
        (raw / f"{part}.index").write_text("0,1,")
    return raw


def test_the_parts_of_a_class_are_joined_and_its_codes_get_columns():
    write_zinc({"train": 12, "val": 4, "test": 5})
    experiment = assemble(ZINC)
    task = experiment.task
    assert [task.parts[part].tolist() for part in ("val", "test")] == [[12, 13, 14, 15], [16, 17, 18, 19, 20]]
    assert task.data.feature_names == ["x0=0", "x0=4", "x0=20"]
    assert task.graph.edge_attr.shape[1] == 2
    assert task.scoring.score == "mae"
    assert assemble(f"{ZINC} dataset.integers=numbers").task.graph.x.max() == 20
    assert len(assemble(f"{ZINC} +dataset.args.split=train").record) == 12


def test_a_pickle_that_would_run_code_is_refused():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    raw = write_zinc({"train": 12, "val": 4, "test": 5})
    (raw / "train.pickle").write_bytes(pickle.dumps(MakesAFolder()))
    assert "mkdir, which is not data" in refusal(ZINC)
    assert not Path("made").exists()
    assert pickle.loads(pickle.dumps(Path("outside"))) == Path("outside"), "the guard ends with the reading"


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("karateclub", "Did you mean KarateClub?"),
        ("utils", "PyG has no data set 'utils'"),
        ("os.system", "PyG has no data set 'os.system'"),
        ("PPI", "it labels the nodes of many graphs"),
        ("Planetoid", "needs +dataset.args.name=..."),
        ("KarateClub +dataset.args.size=3", "has no argument dataset.args.size"),
        ("FakeDataset +dataset.args.num_graphs=many", "dataset.args.num_graphs=many must be a valid integer"),
        ("TUDataset +dataset.args.name=../MUTAG", "no path or address"),
        ("Planetoid +dataset.args.root=here", "the files go in data_dir"),
        ("TUDataset +dataset.args.pre_filter=print", "must be callable"),
        ("Amazon +dataset.args.name=Books", "Amazon refuses dataset.args"),
        ("KarateClub dataset.integers=numbers", "dataset.integers has no effect"),
    ],
)
def test_refusals(options, problem):
    assert problem in refusal(PYG + options)


def test_the_refused_names_are_pygs():
    assert set(REASONS) < set(datasets.__all__)


def test_generated_data_is_the_same_for_every_seed():
    line = f"{PYG}FakeDataset +dataset.args.avg_num_nodes=60 +dataset.args.num_classes=2"
    assert assemble(f"{line} seed=1").record.fingerprint == assemble(f"{line} seed=2").record.fingerprint


def test_a_saved_run_predicts_for_tables(gnnrun, without_plots):
    write_zinc({"train": 12, "val": 4, "test": 5})
    run = gnnrun(f"{ZINC} model=mpnn epochs=1").run
    Path("nodes.csv").write_text("graph,id,x0\nm,a,0\nm,b,20\n")
    Path("edges.csv").write_text("graph,source,target,e0\nm,a,b,3\n")
    assert "1 row" in gnnrun(f"predict {run} dataset.nodes=nodes.csv dataset.edges=edges.csv --out new.csv").out


def test_molecules_with_smiles_can_be_split_by_scaffold():
    Path("data/MoleculeNet/lipo/raw").mkdir(parents=True)
    rows = [f"m{size},{size / 7},OC1C{'C' * size}1\n" for size in range(1, 21)]
    Path("data/MoleculeNet/lipo/raw/Lipophilicity.csv").write_text("id,exp,smiles\n" + "".join(rows))
    line = f"{PYG}MoleculeNet +dataset.args.name=Lipo task=graph data_dir=data split=scaffold"
    assert assemble(line).task.parts.test.tolist() == [0, 1]


def test_a_transform_among_the_arguments_is_applied():
    transform = "+dataset.args.transform._target_=torch_geometric.transforms.Constant"
    assert assemble(f"{PYG}KarateClub {transform}").task.graph.x.shape == (34, 35)
