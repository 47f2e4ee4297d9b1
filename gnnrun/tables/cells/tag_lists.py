"""Cells as lists of tags: `a|b`, `a; b`, `a, b`, or a list as JSON, Python or PostgreSQL writes it."""

import functools
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnrun.tables.cells.bags import Bag, bag_of, distinct_sample, filled_text
from gnnrun.tables.cells.categorical import category_key
from gnnrun.tables.storage import ArrowColumn
from gnnrun.tables.table import Table

SEPARATORS = ("|", ";", ",", "；", "，", "、")
"""The last three are those of Chinese and Japanese."""
NO_SEPARATOR = ""
"""Each cell is a list in brackets, or else one tag."""
BETWEEN_TAGS = "\x1f"

LIST = r"""(?s)^(?:\[\s*["'{].*\]|\[[^\]]*\]|\{[^:}]*\}|\(\s*["'].*\))$"""
OPENING_BRACKETS = ("[", "{", "(")
ITEM = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,:\[\]{}][^,\[\]{}]*)""", re.DOTALL)
ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt]|\\(?P<character>.)", re.DOTALL)
NO_ITEM = ("null", "None", "NULL", "nan", "NaN")
FRACTION = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?")

LEAST_SHARE = 0.1
"""Of the distinct cells, so many must have the separator."""
LEAST_RECURRING = 0.3
LONGEST_AFTER_A_COMMA = 3
"""In words, on average. Longer parts are clauses."""
PAIRS_SHARE = 0.95
THREE_DIGIT_IDS = r"^[1-9]\d\d(?:,[1-9]\d\d)*$"


def tags(table: Table, column: str, separator: str) -> Bag:
    """A list in brackets is read as one, whatever the `separator`. Tags are spelled as freely as categories are."""
    return _tags_in(filled_text(table, column), separator)


def tag_separator(table: Table, column: str) -> str | None:
    """What parts the column's tags, or None if it does not look like tags."""
    sample = distinct_sample(table, column)
    if _share(pc.match_substring_regex(sample, LIST)) > 0.5:
        return NO_SEPARATOR if _are_tags(_tags_in(sample, NO_SEPARATOR)) else None
    for separator in SEPARATORS:
        if _share(pc.match_substring(sample, separator)) < LEAST_SHARE:
            continue
        bag = _tags_in(sample, separator)
        if _are_tags(bag) and (separator == "|" or not _is_punctuation(bag, separator)):
            return separator
    return None


def likeliest_separator(table: Table, column: str) -> str:
    """For a column that is known to hold tags. A space parts them only if nothing else does, and most cells differ."""
    sample = distinct_sample(table, column)
    if not len(sample) or _share(pc.match_substring_regex(sample, LIST)) > 0.5:
        return NO_SEPARATOR
    shares = {separator: _share(pc.match_substring(sample, separator)) for separator in SEPARATORS}
    for separator, share in shares.items():
        if share > 0 and share >= LEAST_SHARE * max(shares.values()):
            return separator
    has_three_words = pc.greater(pc.count_substring(sample, " "), 1)
    is_spaced = _share(has_three_words) > 1 / 3 and _are_tags(_tags_in(sample, " "))
    return " " if is_spaced else NO_SEPARATOR


def could_be_lists_of_ids(table: Table, column: str) -> bool:
    """Of a column that reads as numbers, such as `124,108`. Some real thousands would be like `4,108` or `124,008`."""
    sample = distinct_sample(table, column)
    have_commas = _share(pc.match_substring(sample, ",")) > 0
    return have_commas and _share(pc.match_substring_regex(sample, THREE_DIGIT_IDS)) == 1


def _share(mask: pa.Array) -> float:
    return mask.true_count / max(1, len(mask))


def _are_tags(bag: Bag) -> bool:
    """They recur in other combinations, and are not measurements such as the two of `48.85, 2.35`."""
    num_fractions = sum(FRACTION.fullmatch(name) is not None for name in bag.names)
    return bag.share_that_recurs() >= LEAST_RECURRING and num_fractions <= len(bag.names) / 2


def _is_punctuation(bag: Bag, separator: str) -> bool:
    """Whether the cells are sentences, or pairs such as `Smith, John` and `Paris, France`."""
    num_words = np.array([max(len(name.split()), _num_wide_characters(name) / 2) for name in bag.names])
    are_clauses = num_words[bag.counts.indices].mean() > LONGEST_AFTER_A_COMMA
    are_pairs = np.mean(bag.counts.sum(axis=1) == 2) >= PAIRS_SHARE
    are_capitalised = np.mean([name[0].isupper() for name in bag.names]) >= PAIRS_SHARE
    return bool(are_clauses or (separator == "," and are_pairs and are_capitalised))


def _num_wide_characters(text: str) -> int:
    return 0 if text.isascii() else sum(character >= "\u3000" for character in text)


def _tags_in(text: ArrowColumn, separator: str) -> Bag:
    return bag_of(text, functools.partial(_split, separator=separator), _tags_of_piece, category_key)


def _split(text: pa.Array, separator: str) -> pa.Array:
    """A list in brackets stays one piece."""
    if separator != NO_SEPARATOR:
        is_list = pc.match_substring_regex(text, LIST)
        text = pc.if_else(is_list, text, pc.replace_substring(text, separator, BETWEEN_TAGS))
    return pc.split_pattern(text, BETWEEN_TAGS)


def _tags_of_piece(piece: str) -> list[str]:
    piece = piece.strip()
    if piece.startswith(OPENING_BRACKETS) and re.match(LIST, piece):
        return [item for item in _items_of(piece) if item]
    return [piece] if piece else []


def _items_of(listed: str) -> list[str]:
    items = []
    for double_quoted, single_quoted, bare in ITEM.findall(listed[1:-1]):
        if bare.strip() not in NO_ITEM:
            items.append(_unescaped(double_quoted or single_quoted or bare).strip())
    return items


def _unescaped(item: str) -> str:
    """JSON may write `é` as `\\u00e9`, and Python `'` as `\\'`."""
    if "\\" not in item:
        return item
    decoded = ESCAPE.sub(lambda escape: escape["character"] or json.loads(f'"{escape[0]}"'), item)
    return decoded.encode(errors="replace").decode()  # Half of a surrogate pair could not be saved.
