"""Cells as categories, of which each may be spelled in several ways."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gnnrun.tables.cells.numeric import blank
from gnnrun.tables.table import Table, fold

SHORT_WORDS = ("no", "ok", "on")
"""Of texts with one or two letters, these are words and not codes."""


class Categories(NamedTuple):
    codes: np.ndarray
    """Each row's position in `names`, or -1 for a blank."""
    names: list[str]
    """The commonest spelling of each category, in natural order."""
    respelled: list[str]
    """The other spellings, for a note: `'PARIS' as 'Paris'`."""
    keys: list[str]
    """The `category_key` of each of `names`."""


def categories(table: Table, column: str) -> Categories:
    text = table.text(column)
    counts = pc.value_counts(text.filter(~blank(table, column)))
    spellings = counts.field("values")
    count_of_text = dict(zip(spellings.to_pylist(), counts.field("counts").to_pylist(), strict=True))
    commonest_first = sorted(count_of_text, key=lambda spelling: (-count_of_text[spelling], spelling))
    name_of_key: dict[str, str] = {}
    name_of_text: dict[str, str] = {}
    for spelling in commonest_first:
        name_of_text[spelling] = name_of_key.setdefault(category_key(spelling), spelling)

    key_of_name = {name: key for key, name in name_of_key.items()}
    names = sorted(key_of_name, key=natural)
    code_of_name = {name: code for code, name in enumerate(names)}
    code_of_spelling = [code_of_name[name_of_text[spelling]] for spelling in count_of_text]
    # A blank is none of the spellings, and picks the last entry.
    spelling_of_row = pc.index_in(text, spellings).fill_null(-1).to_numpy()
    codes = np.array([*code_of_spelling, -1], dtype=np.int64)[spelling_of_row]
    respelled = [f"{spelling!r} as {name!r}" for spelling, name in name_of_text.items() if spelling != name]
    return Categories(codes, names, respelled, keys=[key_of_name[name] for name in names])


def required_categories(table: Table, column: str, problem: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes and names, for a column in which every row needs a value. A blank is refused with `problem`."""
    found = categories(table.with_numbers_kept(), column)
    table.refuse(found.codes < 0, column, problem)
    return found.codes, tuple(found.names)


def category_key(value: str) -> str:
    """`Paris`, `PARIS` and `Paris.` are one category, as are `1` and `1.0`. Short codes keep their case: `Aa`, `AA`."""
    value = unicodedata.normalize("NFKC", value).removesuffix(".0")
    if value[:1].isalpha():
        value = value.rstrip(".")
    is_code = len(value) <= 2 and value.lower() not in SHORT_WORDS
    return value if is_code else fold(value)


def natural(text: str) -> tuple[float, str]:
    """A key that sorts numbers by their value, and then words in any letter case."""
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text), text
    return np.inf, text.casefold()
