"""Knowledge graphs: tables of (head, relation, tail), and RDF."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd

from gnnrun.data.arrays import merge_links
from gnnrun.data.composite import IdentityFeatures
from gnnrun.data.records import Dataset, Links, Network
from gnnrun.datasets.own.triple_columns import ROLES, USUAL, has_no_header, triple_columns
from gnnrun.errors import InputError, counted
from gnnrun.options import FilePath, Layout, Text
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.splits import NO_COLUMN, earliest_parts, find_split, parts_of
from gnnrun.tables.table import Column, Table, TableOptions

FILES = ("train", "valid", "test")


@dataclass(kw_only=True)
class Triples(TableOptions, Dataset):
    """`path` is one table, or a folder with the tables train, valid and test."""

    path: FilePath
    head: Annotated[Column, Text.NAME] | None = None
    relation: Annotated[Column, Text.NAME] | None = None
    tail: Annotated[Column, Text.NAME] | None = None
    split: Annotated[Column, Text.NAME] | None = None
    layout: Layout = "auto"
    predicting: bool = False

    def read(self) -> Network:
        paths = self._paths()
        first, *others = (self._table(path) for path in paths.values())
        columns = triple_columns(first, (self.head, self.relation, self.tail), self.layout)
        notes = [*first.notes, "Heads are in the column {}, relations in {}, and tails in {}.".format(*columns)]
        frames = [_triples(first, columns)]
        for table in others:
            # A small file may not show its order of columns, so it is taken to have that of the first.
            by_name = table.has_header and all(map(table.find, columns))
            places: list[Column] = [name if by_name else first.columns.index(name) + 1 for name in columns]
            frames.append(_triples(table, [table.column(name, f"as in {first.path.name}") for name in places]))
            notes += table.notes
        if others:
            splits = [np.repeat(list(paths), [len(frame) for frame in frames])]
            notes += first.unused(columns)
        else:
            split = find_split(first, NO_COLUMN if self.predicting else self.split, columns)
            splits = split.codes
            notes += [*split.notes, *first.unused([*columns, *split.columns])]
        network = knowledge_graph(pd.concat(frames), splits)
        return replace(network, notes=(*notes, *network.notes))

    def _paths(self) -> dict[int, Path]:
        """By part."""
        folder = Path(self.path)
        if not folder.is_dir():
            return {0: folder}
        if self.split not in (None, NO_COLUMN):
            raise InputError("dataset.split has no effect on a folder, whose files are the split. Leave it out.")
        found = {}
        for part, stems in enumerate((["train"], ["valid", "val", "dev"], ["test"])):
            if paths := [path for stem in stems for path in sorted(folder.glob(f"{stem}.*"))]:
                found[part] = paths[0]
        if not {0, 2} <= set(found):
            raise InputError(f"{folder} needs files called train and test, and may have valid, such as train.txt.")
        return found

    def _table(self, path: Path) -> Table:
        expected = [self.head, self.relation, self.tail, *(name for names in USUAL for name in names)]
        table = read_table(path, self, expected)
        if table.has_header and self.header is None and has_no_header(table, expected, self.layout):
            table = read_table(path, replace(self, header=False))
        if len(table.columns) < 3:
            raise InputError(f"{path.name} needs three columns: head, relation and tail.")
        return table


def _triples(table: Table, columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame({role: cells.ids(table, column) for role, column in zip(ROLES, columns, strict=True)})


def knowledge_graph(triples: pd.DataFrame, splits: list[np.ndarray]) -> Network:
    """Numbered in sorted order. `splits` give each row's part, and a triple in several stays in the earliest."""
    ends, ids = pd.factorize(pd.concat([triples["head"], triples["tail"]]), sort=True)
    types, names = pd.factorize(triples["relation"], sort=True)
    links, _, merged = merge_links(Links(ends.reshape(2, -1), True, type=types, type_names=tuple(names)), len(ids))
    links = replace(links, splits=tuple(parts_of(earliest_parts(codes, merged)) for codes in splits))
    notes = [f"{counted(len(links), 'triple')} of {counted(len(names), 'relation')}."]
    num_repeats = len(triples) - len(links)
    if num_repeats:
        notes.append(f"Merged {counted(num_repeats, 'repeated triple')}.")
    ids = ids.to_numpy(dtype=object)
    return Network(ids=ids, features=IdentityFeatures(ids), links=links, notes=tuple(notes))
