"""`dataset=smiles`: the user's table of molecules, read through RDKit."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from gnnrun.data.molecules import Molecules
from gnnrun.data.records import Collection, Dataset
from gnnrun.datasets.own.molecule_features import AtomFeatures, Molecule, molecule_graphs
from gnnrun.errors import counted, listing
from gnnrun.options import ClassOrder, RowOrder
from gnnrun.system.extras import require_extra
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.labels import LabelSpec, LabelType, find_label_columns, read_labels
from gnnrun.tables.spelling import (
    Blanks,
    Column,
    ColumnOption,
    Decimal,
    LabelOption,
    Spelling,
    TrainedColumns,
    found_columns,
)
from gnnrun.tables.splits import NO_SPLIT, find_split, parts_of
from gnnrun.tables.table import Table, TableOption, TableSource

Invalid = Literal["refuse", "drop"]
"""What becomes of a row whose SMILES RDKit cannot read."""


@dataclass(frozen=True, eq=False, kw_only=True)
class MoleculeSpec:
    """The fields after `labels` are the options of `Smiles`."""

    source: TableSource
    spelling: Spelling = field(default_factory=Spelling)
    labels: LabelSpec = field(default_factory=LabelSpec)
    smiles: Column = "smiles"
    id: Column | None = None
    split: Column | None = None
    atom_features: AtomFeatures = "full"
    row_order: RowOrder = "content"
    invalid: Invalid = "refuse"
    predicting: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Smiles(Dataset):
    """One molecule a row. Rows with the same molecule, or with its stereoisomers, stay in one part of a drawn split."""

    path: TableOption
    smiles: ColumnOption = "smiles"
    id: ColumnOption | None = None
    label: LabelOption | None = None
    label_type: LabelType = "auto"
    split: ColumnOption | None = None
    atom_features: AtomFeatures = "full"
    row_order: RowOrder = "content"
    invalid: Invalid = "refuse"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    missing_labels: Blanks | None = None
    class_order: ClassOrder = "training"
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)

    def read(self) -> Collection:
        return read_molecules(self.spec(self.path))

    def spec(self, source: TableSource) -> MoleculeSpec:
        """These options, for reading `source`."""
        return MoleculeSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_columns=self.trained_columns,
            ),
            labels=LabelSpec(
                label=self.label,
                label_type=self.label_type,
                missing_labels=self.missing_labels,
                class_order=self.class_order,
                predicting=self.predicting,
            ),
            smiles=self.smiles,
            id=self.id,
            split=self.split,
            atom_features=self.atom_features,
            row_order=self.row_order,
            invalid=self.invalid,
            predicting=self.predicting,
        )


def read_molecules(spec: MoleculeSpec) -> Collection:
    require_extra("rdkit.Chem", "molecules")  # Before any other complaint, since nothing works without it.
    table = read_table(spec.source, spec.spelling, [spec.smiles, spec.id, *spec.labels.names])
    smiles_column = table.column(spec.smiles, "dataset.smiles")
    id_column = _id_column(table, spec, smiles_column)
    label_columns = find_label_columns(table, spec.labels)
    # New data must get an answer for every row.
    table, molecules = _parse(table, smiles_column, "refuse" if spec.predicting else spec.invalid)
    used = [smiles_column, id_column, *label_columns]
    split = NO_SPLIT if spec.predicting else find_split(table, spec.split, used)

    tie_breakers = [*split.columns, *label_columns] if spec.row_order == "content" else []
    order = _row_order(table, id_column, smiles_column, tie_breakers)
    table = table.take(order)
    molecules = [molecules[row] for row in order]
    labels = read_labels(table, label_columns, spec.labels)
    columns = found_columns(smiles=smiles_column, id=None if id_column == smiles_column else id_column)
    summary = f"{table.name}: {counted(len(table), 'molecule')}."
    return replace(
        molecule_graphs(molecules, table[id_column].to_numpy(dtype=object), spec.atom_features),
        groups=_same_molecules(molecules, spec.atom_features),
        splits=tuple(parts_of(codes[order]) for codes in split.codes),
        file_order=np.argsort(order),
        molecules=Molecules(table[smiles_column].to_numpy(dtype=object)),
        labels=labels.labels,
        label_problem=labels.problem,
        inferred_options=labels.inferred_options | {"trained_columns": columns},
        notes=(*table.notes, summary, *split.notes, *table.unused([*used, *split.columns]), *labels.notes),
    )


def _id_column(table: Table, spec: MoleculeSpec, smiles_column: str) -> str:
    """Without a column of ids, a molecule is known by its SMILES. New files need not have the column."""
    if spec.predicting:
        column = table.find(table.as_in_training("id"), spec.id, "id")
    else:
        column = table.chosen(spec.id, "dataset.id", "id")
    return smiles_column if column is None else column


def _row_order(table: Table, id_column: str, smiles_column: str, tie_breakers: list[str]) -> np.ndarray:
    """By id, then by SMILES, then by the values of `tie_breakers`, and last as in the file."""
    order = cells.order_by_content(table, [], tie_breakers)
    smiles = cells.ids(table, smiles_column).to_numpy(dtype=str)
    ids = cells.ids(table, id_column).to_numpy(dtype=str)
    return order[np.lexsort([smiles[order], ids[order]])]


def _parse(table: Table, column: str, invalid: Invalid) -> tuple[Table, list[Molecule]]:
    """The rows that hold a molecule, and their molecules."""
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecules = [Chem.MolFromSmiles(text) for text in table[column]]
    is_invalid = np.array([molecule is None or molecule.GetNumAtoms() == 0 for molecule in molecules])
    if invalid == "refuse" or is_invalid.all():
        problem = "is not valid SMILES. Correct it, or delete the row. In training, dataset.invalid=drop leaves it out."
        table.refuse(is_invalid, column, problem)
    if is_invalid.any():
        places = f"{table.unit} {listing(table.lines[is_invalid])}"
        if table.parts:
            places = listing(f"({table.where(row)})" for row in np.flatnonzero(is_invalid))
        note = f"Left out {counted(is_invalid.sum(), 'row')} without valid SMILES, at {places}."
        table = table.take(~is_invalid).with_note(note)
    return table, [molecules[row] for row in np.flatnonzero(~is_invalid)]


def _same_molecules(molecules: list[Molecule], atom_features: AtomFeatures) -> np.ndarray:
    """A group number for each row, equal for rows that a split must not part.

    Stereoisomers have nearly the same features, and for most properties the same label, so they share a group. They do
    not with `basic`, which saved runs rely on for their split.
    """
    from rdkit import Chem

    tells_isomers_apart = atom_features == "basic"
    canonical = [Chem.MolToSmiles(molecule, isomericSmiles=tells_isomers_apart) for molecule in molecules]
    groups, _ = pd.factorize(np.array(canonical))
    return groups
