"""`dataset=triples`: the user's knowledge graph, as tables of (head, relation, tail)."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.arrays import merge_links
from gnnrun.data.features.composite import IdentityFeatures
from gnnrun.data.history import History
from gnnrun.data.records import Dataset, Links, Network
from gnnrun.datasets.own.histories import history_of_events
from gnnrun.datasets.own.lookalikes import lookalike_notes
from gnnrun.datasets.own.triple_columns import ROLES, USUAL_NAMES, has_no_header, triple_columns
from gnnrun.errors import InputError, counted
from gnnrun.options import Layout
from gnnrun.tables import cells
from gnnrun.tables.event_times import (
    is_named,
    named_times,
    note_on_times,
    note_on_unused_times,
    require_one_clock,
    without_times,
)
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Blanks, Column, ColumnOption, Decimal, Spelling, TrainedColumns, TrainedFormats
from gnnrun.tables.splits import NO_COLUMN, TEST, TRAIN, VAL, SplitColumns, earliest_parts, find_split, parts_of
from gnnrun.tables.table import Table, TableOption, TableSource
from gnnrun.tables.times import Dates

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
    time: Column | None = None
    dates: Dates = "auto"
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
    time: ColumnOption | None = None
    dates: Dates = "auto"
    layout: Layout = "auto"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)
    trained_formats: TrainedFormats = field(default_factory=dict)

    def read(self) -> Network | History:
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
                trained_formats=self.trained_formats,
            ),
            head=self.head,
            relation=self.relation,
            tail=self.tail,
            split=self.split,
            time=self.time,
            dates=self.dates,
            layout=self.layout,
            predicting=self.predicting,
        )


def read_triples(spec: TripleSpec) -> Network | History:
    is_a_folder = isinstance(spec.source, str | Path) and Path(spec.source).is_dir()
    if is_a_folder and spec.split not in (None, NO_COLUMN):
        raise InputError("dataset.split has no effect on a folder, whose files are the split. Leave it out.")
    sources: dict[int, TableSource] = {**files_by_part(Path(str(spec.source)))} if is_a_folder else {TRAIN: spec.source}
    first, *others = tables = [_read_table(source, spec) for source in sources.values()]
    times = [named_times(table, spec.time, spec.dates) for table in tables]
    time_columns = [] if times[0] is None else times[0].columns
    columns = triple_columns(without_times(first, time_columns), spec.chosen_columns, spec.layout)

    frames = [
        _triples_in(first, columns),
        *(_triples_in(table, _same_columns(table, first, columns)) for table in others),
    ]
    if is_a_folder:
        split = SplitColumns([np.repeat(list(sources), [len(frame) for frame in frames])], columns=[], notes=[])
    else:
        split = find_split(first, NO_COLUMN if spec.predicting else spec.split, columns)
    notes = [*first.notes, _note_on_columns(columns), *(note for table in others for note in table.notes), *split.notes]
    notes += first.unused([*columns, *split.columns, *time_columns])
    notes += note_on_unused_times(first, [*columns, *split.columns], spec.time)
    if spec.time is None and not first.has_header and len(first.columns) == len(ROLES) + 1 and not split.columns:
        notes.append("If the fourth column is a time, add dataset.time=3, so that no future is learned from.")
    found = dict(zip(ROLES, columns, strict=True))

    clocks = {table.name: of_table for table, of_table in zip(tables, times, strict=True) if of_table is not None}
    if not clocks:
        network = knowledge_graph(pd.concat(frames), split.codes)
        return replace(network, notes=(*notes, *network.notes), inferred_options={"trained_columns": found})
    ids, links = _unmerged(pd.concat(frames))
    notes += [note_on_times(first, clocks[first.name]), *lookalike_notes(pd.Index(links.type_names), "relations")]
    options = {"trained_columns": found | {"time": time_columns[0]}, "trained_formats": clocks[first.name].formats}
    network = Network(ids=ids, links=links, notes=tuple(notes), inferred_options=options)
    time = np.concatenate([of_table.time for of_table in clocks.values()])
    return history_of_events(network, time, require_one_clock(clocks), split.codes)


def _unmerged(triples: pd.DataFrame) -> tuple[np.ndarray, Links]:
    """The entities, and a link for each row."""
    ends, entities = pd.factorize(pd.concat([triples["head"], triples["tail"]]), sort=True)
    edge_type, relations = pd.factorize(triples["relation"], sort=True)
    links = Links(ends.reshape(2, -1), directed=True, type=edge_type, type_names=tuple(relations))
    return entities.to_numpy(dtype=object), links


def knowledge_graph(triples: pd.DataFrame, splits: list[np.ndarray]) -> Network:
    """The graph of a frame with the columns `ROLES`. Entities and relations are numbered in sorted order.

    Each of `splits` gives each row's part. A triple that is in several parts stays in the earliest.
    """
    ids, edges = _unmerged(triples)
    relations = pd.Index(edges.type_names)
    links, _, link_of_row = merge_links(edges, len(ids))
    links = replace(links, splits=tuple(parts_of(earliest_parts(part, link_of_row)) for part in splits))

    notes = [f"{counted(len(links), 'triple')} of {counted(len(relations), 'relation')}."]
    num_repeats = len(triples) - len(links)
    if num_repeats:
        notes.append(f"Merged {counted(num_repeats, 'repeated triple')}.")
    notes += lookalike_notes(relations, "relations")
    return Network(ids=ids, features=IdentityFeatures(ids), links=links, notes=tuple(notes))


def files_by_part(folder: Path) -> dict[int, Path]:
    found = {}
    for part, stems in FILE_STEMS.items():
        paths = [path for stem in stems for path in sorted(folder.glob(f"{stem}.*"))]
        if paths:
            found[part] = paths[0]
    if TRAIN not in found or TEST not in found:
        raise InputError(f"{folder} needs files called train and test, and may have valid, such as train.txt.")
    return found


def _read_table(source: TableSource, spec: TripleSpec) -> Table:
    expected = [*spec.chosen_columns, *USUAL_NAMES, spec.time if is_named(spec.time) else None]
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
