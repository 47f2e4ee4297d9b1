"""The named sets of molecules, the scaffold split and the Morgan forest."""

from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, assemble, refusal, trained, write

# Benzene has 4 molecules and cyclohexane 3. The last three rings have one each.
RINGS = ["Cc1ccccc1", "Oc1ccccc1", "Nc1ccccc1", "Fc1ccccc1", "CC1CCCCC1", "OC1CCCCC1", "NC1CCCCC1"]
RINGS += ["CC1CC1", "CC1CCC1", "CC1CCCC1"]
OWN = "dataset=smiles dataset.path=molecules.csv dataset.label=y"


def ids_by_part(line):
    experiment = assemble(line)
    return [set(experiment.record.ids[experiment.task.parts[part]]) for part in ("train", "val", "test")]


def test_large_scaffolds_train_and_of_equal_ones_the_first_is_tested():
    write("molecules.csv", smiles=RINGS, y=np.arange(10) / 3)
    assert ids_by_part(f"{OWN} split=scaffold") == [{*RINGS[:7], "CC1CCCC1"}, {"CC1CCC1"}, {"CC1CC1"}]
    assert ids_by_part(f"{OWN} split=scaffold split.train=0.5 split.val=0.3")[1] == set(RINGS[4:7])


def test_what_needs_molecules_says_so():
    assert "needs molecules" in refusal(f"{TINY} split=scaffold")
    assert "needs molecules" in refusal("dataset=csl task.reference=morgan")


def test_rows_without_a_molecule_are_refused_or_dropped():
    write("molecules.csv", smiles=["C1CC", *RINGS], y=np.arange(11) / 3)
    assert "dataset.invalid=drop" in refusal(OWN)
    record = assemble(f"{OWN} dataset.invalid=drop").record
    assert "Left out 1 row without valid SMILES, at line 2." in record.notes
    assert dict(zip(record.ids, record.labels.values[:, 0], strict=True))["Oc1ccccc1"] == pytest.approx(2 / 3)


def test_the_forest_leaves_blank_labels_out():
    """Nearly all chlorides are blank. Taken for a no, they would rank below the bromides, of which half are a yes."""
    ends = np.resize(["Cl", "Br", "Cl", "Br", "Cl"], 100)
    smiles = ["C" * (1 + row // 10) + "O" + "C" * (1 + row % 10) + end for row, end in enumerate(ends)]
    split = np.resize(["train"] * 15 + ["val"] * 5 + ["test"] * 5, 100)
    is_chloride = ends == "Cl"
    y = is_chloride.astype(float)
    y[is_chloride & (split == "train") & (np.arange(100) % 25 > 2)] = np.nan
    write("molecules.csv", smiles=smiles, y=y, other=~is_chloride * 1, split=split)
    _, metrics = trained(f"{OWN.removesuffix('y')}[y,other] task.reference=morgan task.metric=accuracy epochs=1")
    assert metrics["morgan/accuracy"] == 1


def test_bace_takes_only_its_label_and_predicts_for_new_molecules(gnnrun, without_plots):
    smiles = [f"{end}C1C{'C' * size}1" for size in range(1, 21) for end in ("O", "N")]
    labels = np.arange(40) % 2
    Path("data/MoleculeNet/bace/raw").mkdir(parents=True)
    columns = {"CID": np.arange(40), "Class": labels, "Model": ["Train", "Test"] * 20, "pIC50": labels * 3.0}
    write("data/MoleculeNet/bace/raw/bace.csv", mol=smiles, **columns)
    outcome = gnnrun("dataset=bace data_dir=data epochs=1 split.repeats=apart")
    assert "32 train, 4 val, 4 test" in outcome.out
    assert assemble("dataset=bace data_dir=data").task.scoring.score == "roc_auc"
    write("new.csv", smiles=["CCO", "c1ccccc1"])
    assert "2 rows" in gnnrun(f"predict {outcome.run} dataset.path=new.csv --out answers.csv").out


def test_zinc_says_what_to_do_without_its_table():
    assert "dataset=pyg dataset.name=ZINC" in refusal("dataset=zinc")


@pytest.mark.parametrize("name", ["bbbp", "freesolv"])
def test_the_scaffold_split_is_ogbs(real_data, name):
    folder = real_data / "OGB" / f"ogbg_mol{name}" / "split" / "scaffold"
    if not folder.exists() or not (real_data / "MoleculeNet" / name).exists():
        pytest.skip(f"needs {name} from MoleculeNet and from OGB")
    experiment = assemble(f"dataset={name}")
    rows = np.argsort(experiment.record.file_order)
    for part, file in (("val", "valid"), ("test", "test")):
        assert set(rows[experiment.task.parts[part]]) == set(np.loadtxt(folder / f"{file}.csv.gz", dtype=int))
