"""Which columns of a table hold the head, the relation and the tail."""

import itertools
from collections.abc import Sequence

from gnnrun.datasets.own.edges.end_columns import ROW_NAMES
from gnnrun.datasets.own.edges.ends import could_be_an_end, named_ends
from gnnrun.datasets.own.graph_files.tool_exports import with_export_names
from gnnrun.errors import InputError, listing
from gnnrun.options import Layout
from gnnrun.tables.layout import header_is_data
from gnnrun.tables.spelling import Column
from gnnrun.tables.table import Table, words

ROLES = ("head", "relation", "tail")
USUAL_HEADS = ("head", "subject", "source")
USUAL_RELATIONS = ("relation", "predicate", "type")
USUAL_TAILS = ("tail", "object", "target")
USUAL_NAMES = (*USUAL_HEADS, *USUAL_RELATIONS, *USUAL_TAILS)
RARER_RELATIONS = (
    ":TYPE",
    "edge type",
    "rel",
    "relation type",
    "relationship",
    "property",
    "interaction",
    "label",
    "r",
    "p",
)
RELATION_WORDS = frozenset({"relation", "rel", "predicate", "relationship"})
SAMPLED_ROWS = 100_000
NEARLY_AS_FEW = 1.5


def has_no_header(table: Table, expected: Sequence[Column | None], layout: Layout) -> bool:
    """Whether what was taken for the header is the first triple.

    A triple is three words, and so is a header. But a triple's relation comes again below it, and a header's does not.
    """
    names = [name for name in expected if isinstance(name, str) and not _is_position(name)]
    if table.find(*names) is not None:
        return False
    return layout == "plain" or header_is_data(table, table.columns[:3])


def triple_columns(table: Table, chosen: Sequence[Column | None], layout: Layout) -> list[str]:
    """The columns of head, relation and tail. `chosen` are the user's options for those three.

    Names decide first. The values then tell the relation, and the head and tail take the columns that are left.
    """
    head, relation, tail = _named_columns(table, chosen, layout)
    num_open = [head, relation, tail].count(None)
    spare = [column for column in table.columns if column not in (head, relation, tail, ROW_NAMES)]
    if len(spare) > num_open:
        spare.sort(key=lambda column: not could_be_an_end(table, column))
    if len(spare) >= num_open:
        if relation is None:
            has_both_ends = head is not None and tail is not None
            relation = _only_spare(table, spare) if has_both_ends else _relation_by_values(table, spare)
            spare.remove(relation)
        if head is None:
            head = spare.pop(0)
        if tail is None:
            tail = spare.pop(0)
    columns = [column for column in (head, relation, tail) if column is not None]
    if len(set(columns)) < 3:
        raise InputError(f"{table.name} needs three different columns: head, relation and tail.")
    return columns


def _is_position(name: str) -> bool:
    return name.lstrip("-").isdigit()


def _named_columns(table: Table, chosen: Sequence[Column | None], layout: Layout) -> list[str | None]:
    """For each role, the user's column, or else the one that the header suggests if the user has not taken it."""
    given = [table.chosen(name, f"dataset.{role}") for name, role in zip(chosen, ROLES, strict=True)]
    suggested = _plain_columns(table) if layout == "plain" else _columns_by_name(table)
    columns = []
    for given_column, suggested_column in zip(given, suggested, strict=True):
        if given_column is None and suggested_column not in given:
            columns.append(suggested_column)
        else:
            columns.append(given_column)
    return columns


def _usual_columns(table: Table) -> list[str | None]:
    return [table.find(*USUAL_HEADS), table.find(*USUAL_RELATIONS), table.find(*USUAL_TAILS)]


def _plain_columns(table: Table) -> Sequence[str | None]:
    usual = _usual_columns(table)
    return table.columns[:3] if None in usual else usual


def _columns_by_name(table: Table) -> Sequence[str | None]:
    head, relation, tail = _usual_columns(table)
    table = with_export_names(table)
    ends = named_ends(table)
    if ends is not None:
        head, tail = ends
    if relation is None:
        relation = table.find(*RARER_RELATIONS)
    if relation is None:
        relation = next((column for column in table.columns if RELATION_WORDS.intersection(words(column))), None)
    return [head, relation, tail]


def _only_spare(table: Table, spare: list[str]) -> str:
    if len(spare) > 1:
        raise InputError(f"{table.name}: which of {listing(spare)} is the relation? Name it with dataset.relation.")
    return spare[0]


def _relation_by_values(table: Table, spare: list[str]) -> str:
    """The middle column, unless the values say otherwise: relations are few, and are not heads or tails."""
    candidates = sorted(spare[:3], key=table.columns.index)
    sampled_rows = slice(None, None, 1 + len(table) // SAMPLED_ROWS)
    distinct = {column: set(table.sample(column, sampled_rows).unique()) for column in candidates}
    apart = _column_that_shares_nothing(distinct)
    if apart is not None:
        return apart

    middle = candidates[1] if len(candidates) == 3 else candidates[0]
    fewest = min(candidates, key=lambda column: len(distinct[column]))
    if len(distinct[middle]) <= NEARLY_AS_FEW * len(distinct[fewest]):
        return middle
    raise InputError(
        f"{table.name}: the order of the columns is unclear. The relation would be column {middle}, with "
        f"{len(distinct[middle]):,} different values, but column {fewest} has only {len(distinct[fewest]):,}. Name it "
        f"with dataset.relation={fewest} or dataset.relation={middle}; dataset.head and dataset.tail name the others."
    )


def _column_that_shares_nothing(distinct: dict[str, set[str]]) -> str | None:
    """Of three columns, the third if just two have values in common, as heads and tails do."""
    are_numbers = all(value.isdecimal() for values in distinct.values() for value in values)
    if len(distinct) != 3 or are_numbers:  # Numbers overlap by chance.
        return None
    pairs = itertools.combinations(distinct, 2)
    sharing = [(first, second) for first, second in pairs if not distinct[first].isdisjoint(distinct[second])]
    if len(sharing) != 1:
        return None
    return next(column for column in distinct if column not in sharing[0])
