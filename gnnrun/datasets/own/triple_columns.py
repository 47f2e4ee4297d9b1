"""Which columns of a table hold the head, the relation and the tail."""

import itertools
from collections.abc import Sequence

from gnnrun.datasets.own.edges.ends import could_be_an_end, named_ends
from gnnrun.datasets.own.edges.tool_exports import with_export_names
from gnnrun.errors import InputError, listing
from gnnrun.options import Layout
from gnnrun.tables.layout import header_is_data
from gnnrun.tables.table import Column, Table, words

ROLES = ("head", "relation", "tail")
USUAL = (("head", "subject", "source"), ("relation", "predicate", "type"), ("tail", "object", "target"))
RELATIONS = (":TYPE", "edge type", "rel", "relation type", "relationship", "property", "interaction", "label", "r", "p")
RELATION_WORDS = frozenset({"relation", "rel", "predicate", "relationship"})
SAMPLED_ROWS = 100_000


def has_no_header(table: Table, expected: Sequence[Column | None], layout: Layout) -> bool:
    """A triple is three words, and so is a header. Its relation comes again below it, and a header's does not."""
    if table.find(*(name for name in expected if isinstance(name, str) and not name.lstrip("-").isdigit())):
        return False
    return layout == "plain" or header_is_data(table, table.columns[:3])


def triple_columns(table: Table, chosen: tuple[Column | None, ...], layout: Layout) -> list[str]:
    """`chosen` are the user's options for head, relation and tail."""
    options = [table.chosen(name, f"dataset.{role}") for name, role in zip(chosen, ROLES, strict=True)]
    usual = [table.find(*names) for names in USUAL]
    if layout == "plain":
        guessed = usual if all(usual) else table.columns[:3]
    else:
        guessed = _by_name(with_export_names(table), usual)
    head, relation, tail = (
        option or (guess if guess not in options else None) for option, guess in zip(options, guessed, strict=True)
    )
    spare = [column for column in table.columns if column not in (head, relation, tail, "column 1")]
    if len(spare) > [head, relation, tail].count(None):
        spare.sort(key=lambda column: not could_be_an_end(table, column))
    if relation is None and len(spare) >= [head, tail].count(None) + 1:
        relation = _by_content(table, spare) if not (head and tail) else _only_spare(table, spare)
        spare.remove(relation)
    columns = [name or (spare.pop(0) if spare else "") for name in (head, relation, tail)]
    if len(set(columns) - {""}) < 3:
        raise InputError(f"{table.path.name} needs three different columns: head, relation and tail.")
    return columns


def _by_name(table: Table, usual: list[str | None]) -> list[str | None]:
    head, tail = named_ends(table) or (usual[0], usual[2])
    worded = next((column for column in table.columns if RELATION_WORDS.intersection(words(column))), None)
    return [head, usual[1] or table.find(*RELATIONS) or worded, tail]


def _only_spare(table: Table, spare: list[str]) -> str:
    if len(spare) > 1:
        raise InputError(
            f"{table.path.name}: which of {listing(spare)} is the relation? Name it with dataset.relation."
        )
    return spare[0]


def _by_content(table: Table, spare: list[str]) -> str:
    """The middle column, unless the values say otherwise: relations are few, and are not heads or tails."""
    columns = sorted(spare[:3], key=table.columns.index)
    values = {column: set(table[column].iloc[:: 1 + len(table) // SAMPLED_ROWS].unique()) for column in columns}
    middle = columns[len(columns) // 2 if len(columns) == 3 else 0]
    numbers = all(value.isdecimal() for found in values.values() for value in found)
    if len(columns) == 3 and not numbers:  # Numbers overlap by chance.
        sharing = [pair for pair in itertools.combinations(columns, 2) if values[pair[0]] & values[pair[1]]]
        if len(sharing) == 1:
            return next(column for column in columns if column not in sharing[0])
    fewest = min(columns, key=lambda column: len(values[column]))
    if len(values[middle]) <= 1.5 * len(values[fewest]):
        return middle
    raise InputError(
        f"{table.path.name}: the order of the columns is unclear. The relation would be column {middle}, with "
        f"{len(values[middle]):,} different values, but column {fewest} has only {len(values[fewest]):,}. Name it with "
        f"dataset.relation={fewest} or dataset.relation={middle}; dataset.head and dataset.tail name the others."
    )
