"""Molecules from SMILES, through RDKit."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.downloads import fetch, require_extra
from gnnrun.data.records import Collection, Dataset, Links, Network
from gnnrun.data.table import Column, TableOptions
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import (
    USUAL_LABELS,
    LabelType,
    label_columns,
    label_names,
    label_options,
    read_labels,
    read_split,
)
from gnnrun.errors import counted

ATOM = {
    "element": (lambda atom: atom.GetSymbol(), ("C", "N", "O", "S", "F", "Cl", "Br", "I", "P", "B", "Si")),
    "degree": (lambda atom: atom.GetDegree(), (0, 1, 2, 3, 4)),
    "hydrogens": (lambda atom: atom.GetTotalNumHs(), (0, 1, 2, 3)),
    "charge": (lambda atom: int(np.sign(atom.GetFormalCharge())), (-1, 1)),
    "hybridisation": (lambda atom: str(atom.GetHybridization()), ("SP", "SP2", "SP3")),
    "aromatic": (lambda atom: atom.GetIsAromatic(), (True,)),
    "in ring": (lambda atom: atom.IsInRing(), (True,)),
}
BOND = {
    "bond": (lambda bond: str(bond.GetBondType()), ("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC")),
    "conjugated": (lambda bond: bond.GetIsConjugated(), (True,)),
    "in ring": (lambda bond: bond.IsInRing(), (True,)),
}


@dataclass(kw_only=True)
class Smiles(TableOptions, Dataset):
    """One molecule a row. Rows with the same molecule stay in one part of a split."""

    path: str
    smiles: Column = "smiles"
    id: Column | None = None
    label: Column | list[Column] | None = None
    label_type: LabelType = "auto"
    split: Column | None = None
    predicting: bool = False

    def read(self) -> Collection:
        chem = require_extra("rdkit.Chem", "molecules")
        wanted = label_names(self.label)
        table = read_table(self.path, self, [self.smiles, self.id, *wanted])
        column = table.column(self.smiles, "dataset.smiles")
        id_column = (
            table.find(self.id, "id") if self.predicting else table.chosen(self.id, "dataset.id", "id")
        ) or column
        order = np.lexsort([cells.ids(table, name).to_numpy(dtype=str) for name in (column, id_column)])
        table = table.take(order)
        with require_extra("rdkit.rdBase", "molecules").BlockLogs():
            molecules = [chem.MolFromSmiles(text) for text in table[column]]
        table.refuse(
            [not (molecule and molecule.GetNumAtoms()) for molecule in molecules],
            column,
            "is not valid SMILES. Correct it, or delete the row.",
        )
        groups = pd.factorize(np.array([chem.MolToSmiles(molecule) for molecule in molecules]))[0]
        repeats = len(groups) - groups.max() - 1
        notes = list(table.notes)
        if repeats:
            notes.append(f"{counted(repeats, 'row')} of a molecule met before: a split keeps them together.")
        collection = replace(
            _collect(molecules, table[id_column].to_numpy(dtype=object)), groups=groups, file_order=np.argsort(order)
        )
        if found := label_columns(table, wanted, USUAL_LABELS, self.predicting):
            labels, said = read_labels(table, found, self.label_type)
            collection = replace(collection, labels=labels, settled=label_options(found, labels))
            notes += said
        if self.split is not None and not self.predicting:
            collection = replace(collection, splits=(read_split(table, table.column(self.split, "dataset.split")),))
        return replace(collection, notes=tuple(notes))


@dataclass(kw_only=True)
class ESOL(Dataset):
    """`path` names other molecules to predict for."""

    path: str | None = None
    data_dir: str
    predicting: bool = False
    url = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/delaney-processed.csv"

    def read(self) -> Collection:
        name = "delaney-processed.csv"
        path = self.path or fetch(Path(self.data_dir, "MoleculeNet", "esol", "raw"), [name], self.url) / name
        label = "measured log solubility in mols per litre"
        identifier = None if self.path else "Compound ID"
        return replace(
            Smiles(path=str(path), id=identifier, label=label, label_type="number", predicting=self.predicting).read(),
            settled={},
        )


def _collect(molecules: list[Any], ids: np.ndarray) -> Collection:
    sizes = np.array([molecule.GetNumAtoms() for molecule in molecules])
    atoms = [atom for molecule in molecules for atom in molecule.GetAtoms()]
    bonds = [
        (start, bond)
        for start, molecule in zip(sizes.cumsum() - sizes, molecules, strict=True)
        for bond in molecule.GetBonds()
    ]
    index = np.array(
        [(start + bond.GetBeginAtomIdx(), start + bond.GetEndAtomIdx()) for start, bond in bonds], dtype=np.int64
    )
    names = tuple(f"{name}={value}" for name, (_, values) in ATOM.items() for value in values)
    network = Network(
        ids=np.array([f"{atom.GetSymbol()}{atom.GetIdx() + 1}" for atom in atoms], dtype=object),
        features=ArrayFeatures(_one_hot(atoms, ATOM), "none", names),
        links=Links(index.reshape(-1, 2).T, attr=_one_hot([bond for _, bond in bonds], BOND)),
    )
    return Collection(ids=ids, network=network, sizes=sizes)


def _one_hot(items: list[Any], properties: dict[str, Any]) -> np.ndarray:
    blocks = [
        np.array([read(item) for item in items], dtype=object)[:, None] == np.array(values, dtype=object)
        for read, values in properties.values()
    ]
    return np.concatenate(blocks, axis=1).astype(np.float32)
