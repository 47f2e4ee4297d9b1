"""Columns of yes and no in a table of users and items. A log of what was shown has rows for what was not chosen too."""

from collections.abc import Collection

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.table import Table, words

CHOICE_STEMS = ("label", "click", "bought", "purchas", "like", "watch", "convert", "accept", "chose", "play", "target")
FLAG_WORDS = frozenset({"is", "has", "was", "flag"})
SAYING_NO = ("false", "no", "f", "n")
MOST_ANSWERS = 3
"""Yes, no and a blank."""


def choice_columns(table: Table, taken: Collection[str] = ()) -> list[str]:
    """Those whose names suggest that they say whether the user chose the item. Those `taken` have another role."""
    return [column for column in table.columns if column not in taken and _names_a_choice(column)]


def refuse_rows_that_say_no(table: Table) -> None:
    for column in _yes_or_no_columns(table):
        table.refuse(
            _says_no(table, column),
            column,
            "may mean that the user did not choose the item. Write the column as 1 and 0 and add task=recommend, "
            "or add dataset.rating=none if every row is a choice.",
        )


def refuse_new_rows_that_say_no(table: Table, taken: Collection[str]) -> None:
    """For a model that was trained on choices alone. A column that training passed over is passed over again."""
    for column in _yes_or_no_columns(table, taken):
        if column != table.as_in_training("choice"):
            is_zero = cells.try_numbers(table, column).values == 0
            table.refuse(
                is_zero | _says_no(table, column),
                column,
                "may mean that the user did not choose the item, and this model takes every row for a choice. Remove "
                "such rows, or else the column.",
            )


def refuse_flag_as_ratings(table: Table, column: str) -> None:
    """For a column that only its place makes the ratings. `is_gift` is more likely a fact about a purchase."""
    if FLAG_WORDS.isdisjoint(words(column)) or _names_a_choice(column) or table[column].nunique() > MOST_ANSWERS:
        return
    raise InputError(
        f"{table.name}: the column {column!r} may hold the ratings, or only a fact about each row. Add "
        f"dataset.rating={column} to predict it, or dataset.rating=none if every row is a choice."
    )


def _yes_or_no_columns(table: Table, taken: Collection[str] = ()) -> list[str]:
    return [column for column in choice_columns(table, taken) if table[column].nunique() <= MOST_ANSWERS]


def _says_no(table: Table, column: str) -> pd.Series:
    return table[column].str.lower().isin(SAYING_NO)


def _names_a_choice(column: str) -> bool:
    return any(word.startswith(CHOICE_STEMS) for word in words(column))
