"""Picking the two columns of a table that are the ends of its edges."""

import itertools

from gnnrun.datasets.own.edges.ends import SOURCES, TARGETS, Ends, could_be_an_end, named_ends, names_two_sets
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.table import Table, fold, words

ROW_NAMES = "column 1"
"""A first column without a name, in which pandas and R number the rows."""
SAMPLED_ROWS = 5000
MOST_COMPARED_COLUMNS = 20
FEWEST_IDS = 4
SHARED_IDS = 0.3
"""The share of the smaller column's ids that the other has too, if they are ids of one set of nodes."""


def find_end_columns(table: Table, spec: EdgeSpec, skipped: str | None = None) -> Ends:
    """The columns that the user named, or those of training, or a guess. The column `skipped` has another use."""
    source = table.as_in_training("source")
    target = table.as_in_training("target")
    if spec.source is None and spec.target is None and source is not None and target is not None:
        return Ends(source, target)

    source = table.find(*SOURCES) if spec.source is None else table.column(spec.source, "dataset.source")
    target = table.find(*TARGETS) if spec.target is None else table.column(spec.target, "dataset.target")
    taken = [
        skipped,
        ROW_NAMES,
        table.find(spec.weight, "weight"),
        *table.find_each([spec.edge_type, spec.edge_label, spec.time, *spec.outcomes]),
    ]
    free = [column for column in table.columns if column not in taken]
    may_guess = spec.layout != "plain"
    if may_guess and spec.source is None and spec.target is None and len(free) >= 2:
        return _guess_ends(table, free)

    spare = [column for column in free if column not in (source, target)]
    if may_guess and (source is None or target is None):
        spare.sort(key=lambda column: not could_be_an_end(table, column))
    if source is None and spare:
        source = spare.pop(0)
    if target is None and spare:
        target = spare.pop(0)
    if source is None or target is None or source == target:
        raise InputError(f"{table.name} needs two columns for the ends of an edge, and has: {listing(table.columns)}.")
    return Ends(source, target)


def _guess_ends(table: Table, columns: list[str]) -> Ends:
    named = named_ends(table)
    if len(columns) > 2:
        sample = table.take(slice(None, None, 1 + len(table) // SAMPLED_ROWS))
        plausible = [column for column in columns if could_be_an_end(table, column) and _holds_ids(sample, column)]
        varied = [column for column in plausible if sample[column].nunique() >= min(FEWEST_IDS, len(sample) / 5)]
        # A column called `source` may only say where a row came from. It then has few values, and others have many.
        trusted = varied if len(varied) > 2 else plausible
        if named is not None and set(named) <= set(trusted):
            return named
        if len(varied) >= 2:
            columns = varied
        elif len(plausible) >= 2:
            columns = plausible
        if len(columns) > 2:
            choose_pair = _single_out_a_pair if table.has_header else _leading_pair
            columns = choose_pair(sample, columns[:MOST_COMPARED_COLUMNS])

    first, second = columns
    is_backwards = named == (second, first) or fold(first) in TARGETS or fold(second) in SOURCES
    return Ends(second, first) if is_backwards else Ends(first, second)


def _holds_ids(sample: Table, column: str) -> bool:
    """Not dates, fractions or blanks."""
    text = sample[column]
    is_mostly_fractions = text.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5
    is_mostly_blank = (text == "").mean() > 0.5
    return not (is_mostly_fractions or is_mostly_blank or cells.looks_like_dates(sample, column))


def _overlap(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= SHARED_IDS * min(len(first), len(second))


def _leading_pair(sample: Table, columns: list[str]) -> list[str]:
    """A file without a header starts with the ends, unless a relation stands between them."""
    first, second, third = columns[:3]
    sources = set(sample[first])
    has_relation = _overlap(sources, set(sample[third])) and not _overlap(sources, set(sample[second]))
    if has_relation and not sample[third].str.isdecimal().all():
        return [first, third]
    return [first, second]


def _single_out_a_pair(sample: Table, columns: list[str]) -> list[str]:
    """Each rule in turn narrows the pairs down, unless it would leave none."""
    ids = {column: set(sample[column]) for column in columns}

    def are_marked_as_ids(first: str, second: str) -> bool:
        return "id" in words(first) and "id" in words(second)

    def name_two_sets(first: str, second: str) -> bool:
        return names_two_sets(first, second) is True

    def share_their_ids(first: str, second: str) -> bool:
        return _overlap(ids[first], ids[second])

    def are_named_alike(first: str, second: str) -> bool:
        return share_their_ids(first, second) and names_two_sets(first, second) is False

    pairs = list(itertools.combinations(columns, 2))
    for rule in (are_marked_as_ids, name_two_sets, are_named_alike, share_their_ids):
        passing = [pair for pair in pairs if rule(*pair)]
        if passing:
            pairs = passing
    if len(pairs) > 1:
        raise InputError(
            f"{sample.name}: which of {listing(columns, 6)} are the ends of an edge? Name them with dataset.source "
            "and dataset.target."
        )
    return list(pairs[0])
