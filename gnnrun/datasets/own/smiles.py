"""Molecules from SMILES, through RDKit."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from gnnrun.data.records import Collection, Dataset
from gnnrun.datasets.own.molecule_features import AtomFeatures, collect
from gnnrun.errors import counted
from gnnrun.options import FilePath, RowOrder, Text
from gnnrun.system.extras import require_extra
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.labels import USUAL_LABELS, LabelOptions, label_columns, label_names, label_options
from gnnrun.tables.splits import NO_SPLIT, find_split, parts_of
from gnnrun.tables.table import Column


@dataclass(kw_only=True)
class Smiles(LabelOptions, Dataset):
    """One molecule a row. Rows with the same molecule, or with its stereoisomers, stay in one part of a drawn split."""

    path: FilePath
    smiles: Annotated[Column, Text.NAME] = "smiles"
    id: Annotated[Column, Text.NAME] | None = None
    label: Annotated[Column | list[Column], Text.NAME] | None = None
    split: Annotated[Column, Text.NAME] | None = None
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
            inferred_options = {} if labels is None else label_options(found, labels)
            collection = replace(collection, labels=labels, label_problem=problem, inferred_options=inferred_options)
            notes += said
        return replace(collection, notes=tuple(notes))
