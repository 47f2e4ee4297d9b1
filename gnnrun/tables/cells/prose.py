"""Cells as free text in any script, and telling such text from names and ids.

scikit-learn's own tokeniser would cut Hindi words at their vowel signs, and take a Chinese sentence for one word.
"""

import re
import unicodedata

import numpy as np
import pyarrow.compute as pc

from gnnrun.tables import table as tables
from gnnrun.tables.cells.bags import Bag, bag_of, distinct_sample, filled_text
from gnnrun.tables.storage import ArrowColumn
from gnnrun.tables.table import Table

CHINESE_OR_JAPANESE = "\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
"""Thai, Lao, Burmese and Khmer."""
UNSPACED_RUN = re.compile(f"([{CHINESE_OR_JAPANESE}{SOUTHEAST_ASIAN}]+)")
A_WORDS_WORTH = re.compile(rf"[{CHINESE_OR_JAPANESE}]{{1,2}}|[{SOUTHEAST_ASIAN}]{{1,8}}|[^\W\d_]\S*")
"""For estimating how many words a cell has. A number is none, and an address such as a@b.org is one."""

FEWEST_WORDS = 2.7
"""On average. Names mostly have two."""
FEWEST_WORDS_UNDER_A_HEADING = 1.5
TEXT_HEADINGS = frozenset(
    {"text", "title", "description", "comment", "review", "abstract", "summary", "bio", "message", "query", "subject"}
)
LEAST_RECURRING = 0.3
MOST_WORDS_IN_A_NAME = 5
SHARE_OF_NAMES = 0.9
PARTICLES = frozenset(
    {"al", "bin", "da", "das", "de", "del", "della", "den", "der", "di", "do", "dos", "du", "la", "le", "van", "von"}
)
IN_NO_NAME = re.compile(r"\b(?:THE|AND|NOT|FOR|FROM|WITH|OF|TO|IN|ON|AT|IS|ARE|WAS|HAS|IT|THIS|YOUR|VERY)\b")
"""In a cell that is all in capitals, only the words can tell a message from a name."""


def words(table: Table, column: str) -> Bag:
    return words_in(filled_text(table, column))


def words_in(text: ArrowColumn) -> Bag:
    """Words in lower case. In a script without spaces, each character and each pair of neighbours is a word."""
    return bag_of(text, pc.utf8_split_whitespace, _words_of_piece)


def looks_like_text(table: Table, column: str) -> bool:
    """Several words to a cell, which other cells have too, and which are not people's names."""
    sample = distinct_sample(table, column)
    texts = sample.to_pylist()
    mean_words = np.mean([len(A_WORDS_WORTH.findall(text)) for text in texts])
    if TEXT_HEADINGS.intersection(tables.words(column)):
        is_wordy = mean_words >= FEWEST_WORDS_UNDER_A_HEADING
    else:
        is_wordy = mean_words >= FEWEST_WORDS and np.mean([_could_be_a_name(text) for text in texts]) < SHARE_OF_NAMES
    return bool(is_wordy) and words_in(sample).share_that_recurs() >= LEAST_RECURRING


def _could_be_a_name(text: str) -> bool:
    """Such as `Ana de la Cruz` or `SMITH, John A.`"""
    if text.isupper() and IN_NO_NAME.search(text):
        return False
    parts = [part for part in text.split() if part not in PARTICLES]
    return len(parts) <= MOST_WORDS_IN_A_NAME and all(part.lstrip("(\"'")[:1].isupper() for part in parts)


def _words_of_piece(piece: str) -> list[str]:
    if piece.isascii() and piece.isalnum():
        return [piece.lower()]
    plain = unicodedata.normalize("NFKC", piece).casefold().translate(_WITHOUT_PUNCTUATION)
    parts = UNSPACED_RUN.split(plain)
    found = " ".join(parts[::2]).split()
    for run in parts[1::2]:
        found += run
        found += map(str.__add__, run, run[1:])
    return found


class _WithoutPunctuation(dict[int, str]):
    """A table for `str.translate`, filled as characters are met. Letters, their marks and digits stay."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LMN":
            self[code] = character
        elif category == "So":  # An emoji is a word.
            self[code] = f" {character} "
        else:
            self[code] = " "
        return self[code]


_WITHOUT_PUNCTUATION = _WithoutPunctuation()
