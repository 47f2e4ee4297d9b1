"""From a schema and its files to one typed network, or to a history if the examples have times."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from gnnrun.data.features.composite import TypedFeatures
from gnnrun.data.history import ALWAYS, NEVER, History
from gnnrun.data.outline import LinkOutline, Outline, TableOutline
from gnnrun.data.records import Links, Network
from gnnrun.datasets.own.histories import history_of, nodes_as_examples
from gnnrun.datasets.own.nodes.index import ROW_NUMBER
from gnnrun.datasets.own.nodes.targets import Targets, read_targets
from gnnrun.datasets.own.schema.examples import ExampleRows, read_examples, spread_out
from gnnrun.datasets.own.schema.links import NOWHERE, Link, follow_links
from gnnrun.datasets.own.schema.rows import Form, Rows, features_of, node_spec_of, open_table, read_rows
from gnnrun.datasets.own.schema.spec import EXAMPLES, Schema, as_keys, said_of
from gnnrun.datasets.own.schema.times import (
    TableTime,
    refuse_links_to_later_rows,
    refuse_unnamed_times,
    settle_times,
    timing_of,
)
from gnnrun.errors import counted
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.event_times import require_one_clock
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.spelling import Spelling, TrainedFormats
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableSource

WITHOUT_TIMES = "What is to be predicted has no time, so every example sees all rows, and dates are plain features."


@dataclass(frozen=True, eq=False, kw_only=True)
class SchemaFiles:
    schema: Schema
    sources: Mapping[str, TableSource] = field(default_factory=dict)
    """By a table's name, what is read in place of its path."""
    spelling: Spelling = field(default_factory=Spelling)
    drops_label_copies: bool = True
    predicting: bool = False
    trained_forms: Mapping[str, Form] = field(default_factory=dict)
    trained_formats: Mapping[str, TrainedFormats] = field(default_factory=dict)

    def open(self, name: str, expected: list[str]) -> Table:
        spec = self.schema.files[name]
        spelling = replace(self.spelling, trained_formats=self.trained_formats.get(name, {}))
        may_be_empty = self.predicting and name not in (EXAMPLES, self.schema.asked_table)  # Nobody has ordered yet.
        return open_table(name, spec, self.sources.get(name, spec.path), spelling, expected, may_be_empty)


def read_tables(files: SchemaFiles) -> Network | History:
    return _Reading(files).record()


def has_times(files: SchemaFiles) -> bool:
    """Whether `read_tables` gives a history. Mostly the schema says so, and no table is read."""
    schema = files.schema
    if schema.asked_table is None:
        return False
    stated = (schema.examples or schema.tables[schema.asked_table]).time
    if stated is not None and (schema.examples is None or stated != NO_COLUMN):
        return stated != NO_COLUMN
    return _Reading(files).is_in_time


class _Reading:
    """Tables are taken in the order of their names, so that the schema's order changes nothing."""

    def __init__(self, files: SchemaFiles) -> None:
        self.files = files
        self.schema = schema = files.schema
        self.tables = {name: self._read_rows(name) for name in sorted(schema.tables)}
        sizes = [len(rows) for rows in self.tables.values()]
        self.first_node = dict(zip(self.tables, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.node_type = np.arange(len(sizes)).repeat(sizes)
        self.links: list[Link] = []
        timings = {}
        for name, rows in self.tables.items():
            with said_of(f"tables.{name}"):
                links = follow_links(name, self.tables, files.predicting)
                timings[name] = timing_of(rows, links, self.tables)
            self.links += links
        self.times, self.timings = settle_times(timings)
        self.examples = self._read_examples()
        self.examples_have_times = self.examples is not None and self.examples.times is not None
        self.is_in_time = self.examples_have_times or schema.asked_table in self.times
        self.notes = [note for rows in self.tables.values() for note in rows.table.notes]

    def record(self) -> Network | History:
        if self.is_in_time and not self.files.predicting:
            with_own_times = [name for name, timing in self.timings.items() if timing.own is not None]
            for name, rows in self.tables.items():
                with said_of(f"tables.{name}"):
                    refuse_unnamed_times(rows, self.timings[name])
                    refuse_links_to_later_rows(name, self.timings[name], self.links, with_own_times)
        targets = self._read_targets()
        network = self._network(targets)
        if self.is_in_time:
            return self._history(network)
        return replace(network, notes=(*network.notes, WITHOUT_TIMES)) if self.times else network

    def _read_rows(self, name: str) -> Rows:
        spec = self.schema.tables[name]
        is_named = any(name in other.links.values() for other in self.schema.tables.values())
        is_named |= self.schema.examples is not None and self.schema.examples.table == name
        with said_of(f"tables.{name}"):
            table = self.files.open(name, [*spec.links, *self.schema.labels_in(name)])
            return read_rows(name, spec, table, is_named)

    def _read_examples(self) -> ExampleRows | None:
        spec = self.schema.examples
        if spec is None:
            return None
        with said_of(EXAMPLES):
            table = self.files.open(EXAMPLES, spec.label)
            return read_examples(spec, table, self.tables[spec.table], self.files.predicting)

    def _read_targets(self) -> Targets | None:
        """Those of all nodes, unless the examples have times of their own."""
        name = self.schema.asked_table
        if name is None:
            return None
        if self.examples is not None:
            self.notes += map(as_keys, self.examples.notes)
            if self.examples_have_times:
                return None
            targets = spread_out(self.examples.targets, self._asked_nodes(), len(self.node_type))
            return replace(targets, columns=[])
        rows = self.tables[name]
        with said_of(f"tables.{name}"):
            spec = node_spec_of(rows.spec, rows.table, self.schema.labels_in(name), self.files.predicting)
            targets = read_targets(rows.table, spec, [rows.index.id_column, *rows.links.values()])
        self.notes += map(as_keys, targets.notes)
        return spread_out(targets, self._asked_nodes(), len(self.node_type))

    def _asked_nodes(self) -> np.ndarray:
        name = str(self.schema.asked_table)
        rows = np.arange(len(self.tables[name])) if self.examples is None else self.examples.rows
        return self.first_node[name] + rows

    def _network(self, targets: Targets | None) -> Network:
        parts, forms = [], {}
        for name, rows in self.tables.items():
            is_asked = name == self.schema.asked_table
            own = self.timings[name].own
            used = [rows.index.id_column, *rows.links.values(), *rows.table.find_each(rows.spec.outcomes)]
            used += own.columns if self.is_in_time and own is not None else []
            used += targets.columns if is_asked and targets is not None else []
            with said_of(f"tables.{name}"):
                spec = node_spec_of(rows.spec, rows.table, self.schema.labels_in(name), self.files.predicting)
                spec = replace(spec, edge_features=rows.spec.outcomes)
                may_use_ids = not is_asked and name not in self.times
                found = features_of(rows, spec, used, may_use_ids, self.files.trained_forms.get(name))
            parts.append(found.features)
            forms[name] = found.form
            self.notes += map(as_keys, found.notes)

        plain_ids = np.concatenate([rows.index.ids.to_numpy(dtype=object) for rows in self.tables.values()])
        outline = self._outline()
        return Network(
            ids=np.array([f"{name}:" for name in self.tables], dtype=object)[self.node_type] + plain_ids,
            typed_ids=plain_ids,
            features=TypedFeatures(self.node_type, tuple(self.tables), tuple(parts)),
            node_type=self.node_type,
            node_type_names=tuple(self.tables),
            links=self._edges(),
            labels=None if targets is None else targets.labels.labels,
            splits=() if targets is None else targets.splits,
            file_order=self._file_order(),
            drops_label_copies=self.files.drops_label_copies,
            outline=outline,
            notes=(*self.notes, *self._notes_on_links(outline)),
            inferred_options={"trained_schema": self._as_read(targets), "trained_forms": forms},
        )

    def _edges(self) -> Links | None:
        if not self.links:
            return None
        ends = []
        for link in self.links:
            rows = np.flatnonzero(link.rows >= 0)
            ends.append(np.stack([self.first_node[link.table] + rows, self.first_node[link.target] + link.rows[rows]]))
        link_type = np.arange(len(ends)).repeat([of_link.shape[1] for of_link in ends])
        return Links(np.hstack(ends), directed=True, type=link_type, type_names=tuple(link.name for link in self.links))

    def _file_order(self) -> np.ndarray | None:
        """Only the rows that are asked about get predictions."""
        name = self.schema.asked_table
        if name is None:
            return None
        in_file = np.argsort(self.tables[name].index.file_rows) if self.examples is None else self.examples.file_order
        return self._asked_nodes()[in_file]

    def _history(self, network: Network) -> History:
        clocks = {name: timing.own for name, timing in self.timings.items() if timing.own is not None}
        clocks = {name: times for name, times in clocks.items() if len(times.time)}
        if self.examples is not None and self.examples.times is not None:
            clocks[EXAMPLES] = self.examples.times
        of_tables = [self.times.get(name, np.full(len(rows), ALWAYS)) for name, rows in self.tables.items()]
        node_time = np.concatenate(of_tables)
        name = str(self.schema.asked_table)
        if self.examples is not None and self.examples_have_times:
            examples = self.examples.as_of_their_times(self.tables[name], self.first_node[name])
        else:
            asked = np.sort(self._asked_nodes())
            examples = nodes_as_examples(network, asked[np.isfinite(node_time[asked])], node_time)
        notes = [*network.notes, *self._notes_on_times()]
        num_early = 0 if examples.is_own_time else np.count_nonzero(node_time[examples.nodes] >= examples.time)
        if num_early:
            notes.append(
                f"The row of {name} is not there yet for {counted(int(num_early), 'example')}, which see nothing."
            )
        formats = {name: times.formats for name, times in clocks.items()}
        history = history_of(network, dated=require_one_clock(clocks))
        return replace(
            history,
            node_time=node_time,
            examples=examples,
            node_outcomes=self._outcomes(),
            is_relational=True,
            outline=network.outline,
            notes=tuple(notes),
            inferred_options=network.inferred_options | {"trained_formats": formats},
        )

    def _outcomes(self) -> TypedFeatures | None:
        name = str(self.schema.asked_table)
        rows = self.tables[name]
        with said_of(f"tables.{name}"):
            columns = [rows.table.column(column, "dataset.outcomes") for column in rows.spec.outcomes]
            if not columns:
                return None
            spec = node_spec_of(rows.spec, rows.table, [], self.files.predicting)
            categorical = rows.table.find_each(rows.spec.categorical)
            kinds = None if spec.predicting else judge_columns(rows.table, columns, True, categorical, spec.hints)
        is_asked = self.node_type == list(self.tables).index(name)
        features = TableFeatures(rows.table.select(columns), chosen=True, kinds=kinds)
        return TypedFeatures(np.where(is_asked, 0, -1), (name,), (features,))

    def _as_read(self, targets: Targets | None) -> dict[str, object]:
        """The schema with what reading has worked out, so that new files are read in the same way."""
        schema = self.schema.model_copy(deep=True)
        for name, spec in schema.tables.items():
            timing = self.timings[name]
            id_column = self.tables[name].index.id_column
            spec.id = None if id_column == ROW_NUMBER else id_column
            if timing.own is not None:
                spec.time = timing.own.columns[0]
            elif not timing.through:
                spec.time = NO_COLUMN
        if self.examples is not None and schema.examples is not None:
            schema.examples.time = NO_COLUMN if self.examples.times is None else self.examples.times.columns[0]
            targets = self.examples.targets
        if targets is not None and "label_type" in targets.labels.inferred_options:
            labelled = schema.examples or schema.tables[str(schema.asked_table)]
            labelled.label_type = "class" if targets.labels.inferred_options["label_type"] == "class" else "number"
        return schema.model_dump(exclude_defaults=True)

    def _outline(self) -> Outline:
        tables = [
            TableOutline(name, len(rows), self.timings[name].in_words() if self.is_in_time else "")
            for name, rows in self.tables.items()
        ]
        links = [
            LinkOutline(
                link.table, link.column, link.target, int((link.rows >= 0).sum()), int((link.rows == NOWHERE).sum())
            )
            for link in self.links
        ]
        if self.examples is not None and self.schema.examples is not None:
            time = TableTime(own=self.examples.times).in_words()
            tables.append(TableOutline(EXAMPLES, len(self.examples.rows), time))
            links.append(
                LinkOutline(EXAMPLES, self.schema.examples.id, self.schema.examples.table, len(self.examples.rows), 0)
            )
        return Outline(tables, links)

    def _notes_on_links(self, outline: Outline) -> list[str]:
        return [
            f"{link.table}.{link.column}: {counted(link.num_lost, 'link')} to no row of {link.target}, left out."
            for link in outline.links
            if link.num_lost
        ]

    def _notes_on_times(self) -> list[str]:
        notes = []
        for name, timing in self.timings.items():
            if not timing.is_stated and timing.in_words():
                notes.append(f"The time of {name} is {timing.in_words()}. To change that, set its `time`.")
            num_unseen = int((self.times[name] == NEVER).sum()) if name in self.times else 0
            if num_unseen:
                notes.append(f"{name}: {counted(num_unseen, 'row')} with a link to no time, which no example sees.")
        return notes
