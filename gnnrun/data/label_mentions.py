"""Finding the tags and words that spell the label out, and would tell a model the answer.

A term that merely goes with one class stays, however well: that is what tags and text are for. It is a copy only if it
is also called as a class or the label's column is. Only training rows are looked at.
"""

import numpy as np

from gnnrun.data.composite import by_node_type
from gnnrun.data.features import Features, Mentions, RawColumns
from gnnrun.data.label_copies import AGREEMENT_IN_A_CLASS, FEWEST_PAIRS, label_copies, thinned
from gnnrun.data.records import Labels

MOST_OF_OTHER_LABELS = 0.2
"""A cell that has its own label is no accident if so few cells have that of another row."""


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
    return copies


def _spelled_out(labels: Labels) -> tuple[list[str], np.ndarray]:
    """The labels as a text would have them, and [rows, targets] which of those each row has.

    A point parts two words, so a number is known by what comes before it.
    """
    if labels.classes is not None:
        return list(labels.classes), labels.values[:, None]
    numbers, codes = np.unique(np.trunc(np.abs(labels.values)), return_inverse=True)
    return [f"{number:.0f}" for number in numbers], codes.reshape(labels.values.shape)


def _tell_the_label(found: Mentions, labels: Labels, phrase_of_row: np.ndarray, items: int | None) -> bool:
    if not found.names or len(phrase_of_row) < FEWEST_PAIRS:
        return False
    return any(_rows_have_their_own(found, own) for own in phrase_of_row.T) or _one_is_a_copy(found, labels, items)


def _rows_have_their_own(found: Mentions, own: np.ndarray) -> bool:
    """This also finds numbers, and classes that are too small to be judged one by one."""
    other = np.random.default_rng(0).permutation(own)
    differs = other != own
    if not differs.any():
        return False
    has_own = _has_phrase(found, own).mean() >= AGREEMENT_IN_A_CLASS
    return bool(has_own and _has_phrase(found, other)[differs].mean() <= MOST_OF_OTHER_LABELS)


def _has_phrase(found: Mentions, phrase_of_row: np.ndarray) -> np.ndarray:
    return found.in_rows.multiply(found.in_phrases[phrase_of_row]).sum(axis=1) > 0


def _one_is_a_copy(found: Mentions, labels: Labels, items: int | None) -> bool:
    """Such as the word `fraud`, in just those rows whose `is_fraud` is 1."""
    rows = thinned(np.arange(len(labels.values)), num_columns=len(found.names))
    is_present = (found.in_rows[rows] > 0).toarray()
    columns = RawColumns(found.names, is_present, numeric=np.ones(len(found.names), dtype=bool))
    return bool(label_copies(columns, labels.take(rows), np.arange(len(rows)), items))
