"""Molecules from SMILES, through RDKit."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.downloads import fetch, require_extra
from gnnrun.data.molecule_features import AtomFeatures, collect
from gnnrun.data.records import Collection, Dataset
from gnnrun.data.table import Column
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import USUAL_LABELS, LabelOptions, label_columns, label_names, label_options
from gnnrun.data.table_splits import NO_SPLIT, find_split, parts_of
from gnnrun.errors import counted
from gnnrun.options import RowOrder


@dataclass(kw_only=True)
class Smiles(LabelOptions, Dataset):
    """One molecule a row. Rows with the same molecule, or with its stereoisomers, stay in one part of a drawn split."""

    path: str
    smiles: Column = "smiles"
    id: Column | None = None
    label: Column | list[Column] | None = None
    split: Column | None = None
    atom_features: AtomFeatures = "full"
    row_order: RowOrder = "content"

    def read(self) -> Collection:
        chem = require_extra("rdkit.Chem", "molecules")
        wanted = label_names(self.label)
        table = read_table(self.path, self, [self.smiles, self.id, *wanted])
        column = table.column(self.smiles, "dataset.smiles")
        id_column = table.find(self.id, "id") if self.predicting else table.chosen(self.id, "dataset.id", "id")
        id_column = id_column or column
        found = label_columns(table, wanted, USUAL_LABELS, self.predicting)
        used = [column, id_column, *found]
        split = NO_SPLIT if self.predicting else find_split(table, self.split, used)

        order = np.arange(len(table))
        if self.row_order == "content":
            order = cells.order_by_content(table, [], [*split.columns, *found])
        order = order[np.lexsort([cells.ids(table, name).to_numpy(dtype=str)[order] for name in (column, id_column)])]
        table = table.take(order)
        with require_extra("rdkit.rdBase", "molecules").BlockLogs():
            molecules = [chem.MolFromSmiles(text) for text in table[column]]
        table.refuse(
            [not (molecule and molecule.GetNumAtoms()) for molecule in molecules],
            column,
            "is not valid SMILES. Correct it, or delete the row.",
        )
        # Mirror images have nearly the same features, and for most properties the same label.
        isomeric = self.atom_features == "basic"
        groups = pd.factorize(np.array([chem.MolToSmiles(molecule, isomeric) for molecule in molecules]))[0]

        notes = [*table.notes, f"{table.path.name}: {counted(len(table), 'molecule')}.", *split.notes]
        notes += table.unused([*used, *split.columns])
        collection = replace(
            collect(molecules, table[id_column].to_numpy(dtype=object), self.atom_features),
            groups=groups,
            splits=tuple(parts_of(codes[order]) for codes in split.codes),
            file_order=np.argsort(order),
        )
        if found:
            labels, said, problem = self.try_labels(table, found, are_named=bool(wanted))
            settled = {} if labels is None else label_options(found, labels)
            collection = replace(collection, labels=labels, label_problem=problem, settled=settled)
            notes += said
        return replace(collection, notes=tuple(notes))


@dataclass(kw_only=True)
class ESOL(Dataset):
    """`path` names other molecules to predict for."""

    path: str | None = None
    atom_features: AtomFeatures = "full"
    data_dir: str
    predicting: bool = False
    url = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/delaney-processed.csv"

    def read(self) -> Collection:
        name = "delaney-processed.csv"
        path = self.path or fetch(Path(self.data_dir, "MoleculeNet", "esol", "raw"), [name], self.url) / name
        label = "measured log solubility in mols per litre"
        identifier = None if self.path else "Compound ID"
        table = Smiles(
            path=str(path),
            id=identifier,
            label=label,
            label_type="number",
            atom_features=self.atom_features,
            row_order="file",
            predicting=self.predicting,
        )
        return replace(table.read(), settled={})
