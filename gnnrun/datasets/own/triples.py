"""`dataset=triples`: the user's knowledge graph, as tables of (head, relation, tail)."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.arrays import merge_links
from gnnrun.data.composite import IdentityFeatures
from gnnrun.data.records import Dataset, Links, Network
from gnnrun.datasets.own.lookalikes import lookalike_notes
from gnnrun.datasets.own.triple_columns import ROLES, USUAL_NAMES, has_no_header, triple_columns
from gnnrun.errors import InputError, counted
from gnnrun.options import Layout
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Blanks, Column, ColumnOption, Decimal, Spelling, TrainedColumns
from gnnrun.tables.splits import NO_COLUMN, TEST, TRAIN, VAL, earliest_parts, find_split, parts_of
from gnnrun.tables.table import Table, TableOption, TableSource

FILE_STEMS = {TRAIN: ("train",), VAL: ("valid", "val", "dev"), TEST: ("test",)}
"""What the file of each part may be called in a folder."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TripleSpec:
    """`source` may also be a folder. The fields after `spelling` are the options of `Triples`."""

    source: TableSource
    spelling: Spelling = field(default_factory=Spelling)
    head: Column | None = None
    relation: Column | None = None
    tail: Column | None = None
    split: Column | None = None
    layout: Layout = "auto"
    predicting: bool = False

    @property
    def chosen_columns(self) -> tuple[Column | None, ...]:
        return self.head, self.relation, self.tail


@dataclass(frozen=True, eq=False, kw_only=True)
class Triples(Dataset):
    """`path` is one table, or a folder with the tables train, valid and test."""

    path: TableOption
    head: ColumnOption | None = None
    relation: ColumnOption | None = None
    tail: ColumnOption | None = None
    split: ColumnOption | None = None
    layout: Layout = "auto"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)

    def read(self) -> Network:
        return read_triples(self.spec(self.path))

    def spec(self, source: TableSource) -> TripleSpec:
        """These options, for reading `source`."""
        return TripleSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_columns=self.trained_columns,
            ),
            head=self.head,
            relation=self.relation,
            tail=self.tail,
            split=self.split,
            layout=self.layout,
            predicting=self.predicting,
        )


def read_triples(spec: TripleSpec) -> Network:
    if isinstance(spec.source, str | Path) and Path(spec.source).is_dir():
        return _read_folder(Path(spec.source), spec)
    table = _read_table(spec.source, spec)
    columns = triple_columns(table, spec.chosen_columns, spec.layout)
    triples = _triples_in(table, columns)
    split = find_split(table, NO_COLUMN if spec.predicting else spec.split, columns)
    network = knowledge_graph(triples, split.codes)
    notes = [*table.notes, _note_on_columns(columns), *split.notes, *table.unused([*columns, *split.columns])]
    return _described(network, columns, notes)


def knowledge_graph(triples: pd.DataFrame, splits: list[np.ndarray]) -> Network:
    """The graph of a frame with the columns `ROLES`. Entities and relations are numbered in sorted order.

    Each of `splits` gives each row's part. A triple that is in several parts stays in the earliest.
    """
    ends, entities = pd.factorize(pd.concat([triples["head"], triples["tail"]]), sort=True)
    edge_type, relations = pd.factorize(triples["relation"], sort=True)
    edges = Links(ends.reshape(2, -1), directed=True, type=edge_type, type_names=tuple(relations))
    links, _, link_of_row = merge_links(edges, len(entities))
    links = replace(links, splits=tuple(parts_of(earliest_parts(part, link_of_row)) for part in splits))

    notes = [f"{counted(len(links), 'triple')} of {counted(len(relations), 'relation')}."]
    num_repeats = len(triples) - len(links)
    if num_repeats:
        notes.append(f"Merged {counted(num_repeats, 'repeated triple')}.")
    notes += lookalike_notes(relations, "relations")
    ids = entities.to_numpy(dtype=object)
    return Network(ids=ids, features=IdentityFeatures(ids), links=links, notes=tuple(notes))


def _read_folder(folder: Path, spec: TripleSpec) -> Network:
    if spec.split not in (None, NO_COLUMN):
        raise InputError("dataset.split has no effect on a folder, whose files are the split. Leave it out.")
    paths = _files_by_part(folder)
    train, *others = [_read_table(path, spec) for path in paths.values()]
    columns = triple_columns(train, spec.chosen_columns, spec.layout)

    frames = [_triples_in(train, columns)]
    notes = [*train.notes, _note_on_columns(columns)]
    for table in others:
        frames.append(_triples_in(table, _same_columns(table, train, columns)))
        notes += table.notes
    notes += train.unused(columns)
    part_of_row = np.repeat(list(paths), [len(frame) for frame in frames])
    network = knowledge_graph(pd.concat(frames), [part_of_row])
    return _described(network, columns, notes)


def _described(network: Network, columns: list[str], notes: list[str]) -> Network:
    inferred_options = {"trained_columns": dict(zip(ROLES, columns, strict=True))}
    return replace(network, notes=(*notes, *network.notes), inferred_options=inferred_options)


def _files_by_part(folder: Path) -> dict[int, Path]:
    found = {}
    for part, stems in FILE_STEMS.items():
        paths = [path for stem in stems for path in sorted(folder.glob(f"{stem}.*"))]
        if paths:
            found[part] = paths[0]
    if TRAIN not in found or TEST not in found:
        raise InputError(f"{folder} needs files called train and test, and may have valid, such as train.txt.")
    return found


def _read_table(source: TableSource, spec: TripleSpec) -> Table:
    expected = [*spec.chosen_columns, *USUAL_NAMES]
    table = read_table(source, spec.spelling, expected)
    if table.has_header and spec.spelling.header is None and has_no_header(table, expected, spec.layout):
        table = read_table(source, replace(spec.spelling, header=False))
    if len(table.columns) < 3:
        raise InputError(f"{table.name} needs three columns: head, relation and tail.")
    return table


def _same_columns(table: Table, train: Table, train_columns: list[str]) -> list[str]:
    """A small file may not show its order of columns, so it is taken to have that of the training file."""
    wanted: list[Column] = list(train_columns)
    has_same_names = table.has_header and all(map(table.find, train_columns))
    if not has_same_names:
        wanted = [train.columns.index(column) + 1 for column in train_columns]
    return [table.column(name, f"as in {train.name}") for name in wanted]


def _triples_in(table: Table, columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame({role: cells.ids(table, column) for role, column in zip(ROLES, columns, strict=True)})


def _note_on_columns(columns: list[str]) -> str:
    head, relation, tail = columns
    return f"Heads are in the column {head}, relations in {relation}, and tails in {tail}."
