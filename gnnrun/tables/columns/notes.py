"""What the user is told of how a table's columns became features."""

import numpy as np

from gnnrun.data.features.states import TableState, TermState
from gnnrun.errors import counted, listing
from gnnrun.tables import cells
from gnnrun.tables.columns.reader import ColumnReader
from gnnrun.tables.columns.terms import known_terms

LEAST_OF_TWO_IDS = 100_100
"""Two ids of three digits, read as a number. It spares most columns a look at their text."""


def summary(state: TableState) -> str:
    """Such as `2 numeric columns (age, score) and 1 text column (bio)`."""
    columns_by_noun = {
        "numeric column": list(state.numeric),
        "categorical column": list(state.vocabularies),
        "tag column": [name for name, terms in state.terms.items() if terms.kind == "tags"],
        "text column": [name for name, terms in state.terms.items() if terms.kind == "text"],
    }
    groups = [f"{counted(len(names), noun)} ({listing(names, 8)})" for noun, names in columns_by_noun.items() if names]
    if len(groups) > 1:
        return f"{', '.join(groups[:-1])} and {groups[-1]}"
    return groups[0] if groups else "none"


def notes_on_cells(reader: ColumnReader, state: TableState, is_new: bool) -> list[str]:
    """`is_new` says that the state was fitted on another table."""
    notes = _on_ranges(reader, state) if is_new else _on_commas(reader, state) + _on_quantiles(state)
    notes += _on_blanks(reader, state)
    for name, vocabulary in state.vocabularies.items():
        notes += _on_categories(reader, name, vocabulary)
    for name, terms in state.terms.items():
        notes += _on_terms(reader, name, terms)
    return notes


def _on_commas(reader: ColumnReader, state: TableState) -> list[str]:
    numbers = [name for name, kind in state.numeric.items() if kind == "number"]
    large = [name for name in numbers if (reader.numbers(name, "number") >= LEAST_OF_TWO_IDS).any()]
    return [
        f"{name}: read its commas as thousands separators. If its cells are lists of ids, add dataset.tags={name}."
        for name in large
        if cells.could_be_lists_of_ids(reader.table, reader.column(name))
    ]


def _on_quantiles(state: TableState) -> list[str]:
    if not state.quantiles:
        return []
    return [f"Added the quantiles of numbers with a long tail: {listing(state.quantiles, 8)}."]


def _on_ranges(reader: ColumnReader, state: TableState) -> list[str]:
    """Of columns with long tails. A few new records are to be expected, so only those far out are counted."""
    counts = {}
    for name, quantiles in state.quantiles.items():
        least, greatest = quantiles.knots[[0, -1]].tolist()
        span = greatest - least
        values = reader.numbers(name, "number")
        counts[name] = np.count_nonzero((values < least - span) | (values > greatest + span))
    affected = [name for name, count in counts.items() if count]
    if not affected:
        return []
    far_out = counted(int(sum(counts.values())), "value")
    return [f"The model extrapolates for {far_out} far outside the range of training, in: {listing(affected, 8)}."]


def _on_blanks(reader: ColumnReader, state: TableState) -> list[str]:
    counts = {name: np.count_nonzero(reader.is_blank(name, state)) for name in state.numeric}
    with_blanks = [name for name, count in counts.items() if count]
    notes = []
    if with_blanks:
        filled = counted(int(sum(counts.values())), "blank cell")
        notes.append(f"Filled {filled} with the training rows' mean, in: {listing(with_blanks, 8)}.")
    flagged = [name for name in state.flagged if reader.is_blank(name, state).any()]
    if flagged:
        notes.append(f"A flag tells the model which cells are blank in: {listing(flagged, 8)}.")
    return notes


def _on_categories(reader: ColumnReader, name: str, vocabulary: list[str]) -> list[str]:
    notes = []
    num_unknown = int((reader.codes_in(name, vocabulary) < 0).sum())
    if num_unknown:
        notes.append(
            f"{name}: no category is set in {counted(num_unknown, 'cell')} with a value that is blank, rare, or "
            "not in the training rows."
        )
    respelled = reader.categories(name).respelled
    if respelled:
        notes.append(f"{name}: read {listing(respelled, 4)}.")
    return notes


def _on_terms(reader: ColumnReader, name: str, terms: TermState) -> list[str]:
    bag = reader.bag(name, terms.separator)
    is_filled = np.diff(bag.counts.indptr) > 0
    is_understood = np.diff(known_terms(bag, terms).indptr) > 0
    num_unknown = int(np.count_nonzero(is_filled & ~is_understood))
    if not num_unknown:
        return []
    noun = "tags" if terms.kind == "tags" else "words"
    return [f"{name}: nothing is set in {counted(num_unknown, 'cell')} whose {noun} are all rare or new."]
