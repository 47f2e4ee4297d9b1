"""Finding the tags and words that spell the label out, and would tell a model the answer.

A term that merely goes with one class stays, however well: that is what tags and text are for. It is a copy only if it
is also called as a class or the label's column is. Only training rows are looked at.
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from gnnrun.data.features.composite import by_node_type
from gnnrun.data.features.contracts import Features, Mentions, RawColumns
from gnnrun.data.leaks.label_copies import AGREEMENT_IN_A_CLASS, FEWEST_PAIRS, label_copies, thinned
from gnnrun.data.records import Labels

MOST_OF_OTHER_LABELS = 0.2
"""A cell that has its own label is no accident if so few cells have that of another row."""
NUMBER_FORMATS = (",.0f", ".0f", ".1f", ".2f", ".3f", ".4f", ",.1f", ",.2f", ".10g", ",.10g", ".0%", ".1%")
"""How a text may write a number: `5,230`, `0.37` or `37%`. Its words are the same with a decimal comma."""
ROWS_TO_FIND_A_FORMAT = 200


def mentions_among(features: Features | None, labels: Labels, rows: np.ndarray, items: int | None = None) -> list[str]:
    """Their names as features, in any node type. The arguments are those of `copies_among`."""
    copies = []
    for prefix, nodes, part in by_node_type(features, len(labels.values)):
        of_type = labels.take(nodes)
        train = thinned(np.flatnonzero(np.isin(nodes, rows) & of_type.known), num_columns=1)
        phrases, phrase_of_row = _spelled_out(of_type.take(train))
        for found in part.mentions([*phrases, *labels.names]):
            in_training = found._replace(in_rows=found.in_rows[train])
            if _tell_the_label(in_training, of_type.take(train), phrase_of_row, items):
                copies += [prefix + name for name in found.names]
        if labels.classes is None:
            for target in of_type.values[train].T:
                is_known = ~np.isnan(target)
                copies += [prefix + name for name in _parts_of_numbers(part, train[is_known], target[is_known])]
    return list(dict.fromkeys(copies))


def _spelled_out(labels: Labels) -> tuple[list[str], np.ndarray]:
    """The labels as a text would have them, and [rows, targets] which of those each row has.

    A point parts two words, so here a number is known by what comes before it.
    """
    if labels.classes is not None:
        return list(labels.classes), labels.values[:, None]
    numbers, codes = np.unique(np.trunc(np.abs(labels.values)), return_inverse=True)
    return [f"{number:.0f}" for number in numbers], codes.reshape(labels.values.shape)


def _tell_the_label(found: Mentions, labels: Labels, phrase_of_row: np.ndarray, items: int | None) -> bool:
    if not found.names or len(phrase_of_row) < FEWEST_PAIRS:
        return False
    are_spelled = any(_rows_have_their_own(found, own, num_needed=1) for own in phrase_of_row.T)
    return are_spelled or _one_is_a_copy(found, labels, items)


def _parts_of_numbers(features: Features, rows: np.ndarray, numbers: np.ndarray) -> list[str]:
    """The terms into which a text cuts its row's number, as `5` and `230`. A few rows show how it is written."""
    if len(rows) < FEWEST_PAIRS:
        return []
    few = slice(None, None, 1 + len(rows) // ROWS_TO_FIND_A_FORMAT)
    formats = [name for name, _ in _written_as(NUMBER_FORMATS, features, rows[few], numbers[few])]
    if not formats:
        return []
    return [term for _, terms in _written_as(list(dict.fromkeys(formats)), features, rows, numbers) for term in terms]


def _written_as(
    formats: Sequence[str], features: Features, rows: np.ndarray, numbers: np.ndarray
) -> Iterator[tuple[str, list[str]]]:
    """Each of the `formats` in which a column holds the rows' `numbers`, and the terms that it takes there."""
    written = [format(number, name) for name in formats for number in np.abs(numbers).tolist()]
    phrases, codes = np.unique(written, return_inverse=True)
    num_words = np.array([len(re.findall(r"\d+", phrase)) for phrase in phrases])
    for found in features.mentions(phrases.tolist()):
        in_rows = found._replace(in_rows=found.in_rows[rows])
        for name, own in zip(formats, codes.reshape(len(formats), -1), strict=True):
            if _rows_have_their_own(in_rows, own, num_words):
                yield name, [found.names[term] for term in np.unique(found.in_phrases[own].indices)]


def _rows_have_their_own(found: Mentions, own: np.ndarray, num_needed: np.ndarray | int) -> bool:
    """This also finds numbers, and classes that are too small to be judged one by one.

    `num_needed` is how many words of each phrase a cell must have.
    """
    other = np.random.default_rng(0).permutation(own)
    differs = other != own
    if not differs.any():
        return False
    needed = np.broadcast_to(num_needed, found.in_phrases.shape[0])
    has_own = _num_words_of(own, found) >= needed[own]
    has_other = _num_words_of(other, found) >= needed[other]
    return bool(has_own.mean() >= AGREEMENT_IN_A_CLASS and has_other[differs].mean() <= MOST_OF_OTHER_LABELS)


def _num_words_of(phrase_of_row: np.ndarray, found: Mentions) -> np.ndarray:
    """[rows]: how many words of its phrase each row has."""
    return (found.in_rows > 0).multiply(found.in_phrases[phrase_of_row]).sum(axis=1)


def _one_is_a_copy(found: Mentions, labels: Labels, items: int | None) -> bool:
    """Such as the word `fraud`, in just those rows whose `is_fraud` is 1."""
    rows = thinned(np.arange(len(labels.values)), num_columns=len(found.names))
    is_present = (found.in_rows[rows] > 0).toarray()
    columns = RawColumns(found.names, is_present, numeric=np.ones(len(found.names), dtype=bool))
    return bool(label_copies(columns, labels.take(rows), np.arange(len(rows)), items))
