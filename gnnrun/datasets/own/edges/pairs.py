"""Reading the pairs or triples that `gnnrun predict --pairs` is asked to score."""

import numpy as np
import pandas as pd

from gnnrun.data.history import History
from gnnrun.data.records import Network, Record
from gnnrun.datasets.own.edges.end_columns import find_end_columns
from gnnrun.datasets.own.edges.end_types import TypeOptions, typed_keys
from gnnrun.datasets.own.edges.ends import ROLES, Ends, kind_of
from gnnrun.datasets.own.edges.opening import read_edge_table
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.graph_files.tool_exports import EDGE_TYPES, with_export_names
from gnnrun.datasets.own.nodes.index import TypedIds
from gnnrun.datasets.own.nodes.lookup import locate
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.date_names import names_a_beginning
from gnnrun.tables.event_times import holds_dates, times_in, usual_time_column
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import Table, TableSource


def read_pairs(source: TableSource, network: Network, relations: tuple[str, ...]) -> np.ndarray:
    """[2, pairs] node numbers, with a third row of relation numbers if there are `relations`.

    Where ids repeat between types, a pair may give them as `user:1`, or as the data's own edges did.
    """
    return _locate_pairs(_open_pairs(source, network), network, relations)


def read_timed_pairs(source: TableSource, history: History) -> tuple[np.ndarray, np.ndarray | None]:
    """As `read_pairs`, and each pair's time if the table has such a column."""
    network = history.network
    table = _open_pairs(source, network)
    column = table.as_in_training("time") or usual_time_column(table) or table.find("as of")
    relations = () if network.links is None else network.links.type_names
    column = column or _only_column_of_times(table, num_ends=3 if relations else 2)
    if column is None:
        return _locate_pairs(table, network, relations), None
    times = times_in(table, column, "auto" if history.dated else "plain")
    if times.dated != history.dated:
        wanted = "a date" if history.dated else "a plain number"
        table.refuse(np.arange(len(table)) == 0, column, f"is not {wanted}, as the times of the data are.")
    others = table.select([name for name in table.columns if name not in times.columns])
    return _locate_pairs(others, network, relations), times.time


def _only_column_of_times(table: Table, num_ends: int) -> str | None:
    """Ignored, it would let each pair see what came after its time. Ids can be as large as Unix times."""
    if len(table.columns) <= num_ends:
        return None
    candidates = [column for column in table.columns[:num_ends] if cells.looks_like_dates(table, column)]
    candidates += [column for column in table.columns[num_ends:] if holds_dates(table, column)]
    candidates = [column for column in candidates if not names_a_beginning(column)]
    if len(candidates) > 1:
        raise InputError(f"{table.name}: {listing(candidates, 4)} all hold times. Rename the pairs' own to `time`.")
    return candidates[0] if candidates else None


def _open_pairs(source: TableSource, network: Network) -> Table:
    ids = pd.Series(network.ids, dtype="str")
    typed = _typed_ids(network)
    known_ids = ids if typed is None else pd.concat([ids, typed.ids]).drop_duplicates()
    spec = EdgeSpec(edges=source, spelling=spelling_of_pairs(network))
    table = with_export_names(read_edge_table(source, spec, known_ids, "the DataFrame of pairs"))
    if not len(table):
        raise InputError(f"{table.name} has no pairs below its header.")
    return table


def _locate_pairs(table: Table, network: Network, relations: tuple[str, ...]) -> np.ndarray:
    ids = pd.Series(network.ids, dtype="str")
    typed = _typed_ids(network)
    relation_column = _find_relation_column(table, relations) if relations else None
    ends = _find_ends(table, relation_column)
    end_keys = [table[end] for end in ends]
    if typed is not None and not all(keys.isin(ids).all() for keys in end_keys):
        end_keys = typed_keys(table, ends, typed, _types_of_the_sides(network, table))
    numbers = [locate(table, end, keys, ids, "the nodes") for end, keys in zip(ends, end_keys, strict=True)]

    if relation_column is not None:
        relation_numbers = cells.positions_of(table[relation_column], pd.Series(relations, dtype="str"))
        table.refuse(relation_numbers < 0, relation_column, "is not a relation of the training data.")
        numbers.append(relation_numbers)
    return np.stack(numbers)


def spelling_of_pairs(record: Record) -> Spelling:
    """Pairs may have the columns of the record's own table, in any order. Numbered columns are too alike to trust."""
    columns = record.inferred_options.get("trained_columns", {})
    return Spelling(
        trained_columns={option: name for option, name in columns.items() if not name.isdecimal()},
        trained_formats=record.inferred_options.get("trained_formats", {}),
    )


def _find_ends(table: Table, relation_column: str | None) -> Ends:
    for roles in (("head", "tail"), ("user", "item")):
        first, second = map(table.as_in_training, roles)
        if first is not None and second is not None:
            return Ends(first, second)
    return find_end_columns(table, EdgeSpec(edges=table.name), skipped=relation_column)


def _typed_ids(network: Network) -> TypedIds | None:
    if network.typed_ids is None:
        return None
    return TypedIds(pd.Series(network.type_of_nodes(), dtype="str"), pd.Series(network.typed_ids, dtype="str"))


def _find_relation_column(table: Table, relations: tuple[str, ...]) -> str:
    """By its name, or else the one that holds the most relations. The middle one wins a tie."""
    named = table.find(table.as_in_training("relation"), "relation", "type", "edge type", EDGE_TYPES)
    if named is not None:
        return named
    first, *others = table.columns
    return max([*others, first], key=lambda column: table[column].isin(relations).sum())


def _types_of_the_sides(network: Network, table: Table) -> TypeOptions:
    """Where the data's edges ran from one set of nodes to another, so do pairs that do not say otherwise."""
    if network.kinds is None or len(network.kinds.names) != 2 or table.find("source type"):
        return None, None
    source_kind, target_kind = network.kinds.names
    starts_with_targets = table.has_header and kind_of(table.columns[0]) == target_kind
    # A column that is called `target` is found as the target wherever it stands.
    if starts_with_targets and target_kind != ROLES.target:
        return target_kind, source_kind
    return source_kind, target_kind
