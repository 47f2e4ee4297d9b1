"""Telling tags, text, names and categories apart, and cutting cells into tags and words."""

import json
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import ColumnHints, LeftOut, judge_columns
from gnnrun.tables.formats.typed import read_frame
from gnnrun.tables.spelling import Spelling

GENRES = ["Action", "Comedy", "Drama", "Film Noir", "Horror", "Musical", "Romance", "Science Fiction", "War"]
WORDS = str.split("the a film was is very not good bad long plot actor music ends starts well slowly and but again")
FIRST = str.split("Ana Ben Chloé Dev Eli Fay Gus Hana Ivo Jo Kim Lea Max Nia Omar Pia Raj Sam Tom Uma")
LAST = str.split("Abe Bell Cruz Diaz Eze Fox Gray Hill Ito Jain Kaya Lee Moss Ng Ortiz Park Roy Shah Tan Wolf")
HANZI = list("这部电影很好看不太喜欢演员音乐故事王李张刘陈伟芳娜敏静")


def table_of(name="c", **columns):
    return read_frame(pd.DataFrame(columns), name, Spelling(finds_tags=True), may_be_empty=False)


def some(rng, choices, fewest, most):
    return rng.choice(choices, rng.integers(fewest, most + 1), replace=False).tolist()


def terms_by_row(bag):
    return [sorted(bag.names[code] for code in np.flatnonzero(row)) for row in bag.counts.toarray()]


@pytest.mark.parametrize(
    ("cell", "verdict"),
    [
        (lambda rng: "|".join(some(rng, GENRES, 1, 3)), "tags"),
        (lambda rng: "; ".join(some(rng, GENRES, 1, 3)), "tags"),
        (lambda rng: ", ".join(some(rng, GENRES, 1, 3)), "tags"),
        (lambda rng: "、".join(some(rng, HANZI, 1, 3)), "tags"),
        (lambda rng: json.dumps(some(rng, GENRES, 0, 3)), "tags"),
        (lambda rng: str(some(rng, range(30), 1, 3)), "tags"),
        (lambda rng: some(rng, GENRES, 2, 2), "tags"),
        (lambda rng: some(rng, range(30), 1, 3), "tags"),
        (lambda rng: "|".join(map(str, some(rng, range(9), 1, 1 + (rng.random() < 0.5)))), "tags"),
        (lambda rng: " ".join(some(rng, WORDS, 3, 9)), "text"),
        (lambda rng: " ".join(some(rng, WORDS, 3, 9)) + ", " + " ".join(some(rng, WORDS, 1, 6)) + ".", "text"),
        (lambda rng: "".join(some(rng, HANZI, 6, 12)) + "，" + "".join(some(rng, HANZI, 6, 12)), "text"),
        (lambda rng: f"{rng.choice(FIRST)} {rng.choice(LAST)}", LeftOut.NAME),
        (lambda rng: f"{rng.choice(FIRST)} {rng.choice(LAST)}".lower(), LeftOut.NAME),
        (lambda rng: f"{rng.choice(FIRST)} {rng.choice(FIRST)} {rng.choice(LAST)}".upper(), LeftOut.NAME),
        (lambda rng: " ".join(rng.choice(["WAS", "NOT", "LATE", "ITEM", "BOX", "GOOD"], 4)), "text"),
        (lambda rng: f"{rng.choice(LAST)}, {rng.choice(FIRST)}", LeftOut.NAME),
        (lambda rng: f"Dr. {rng.choice(FIRST)} J. de la {rng.choice(LAST)}", LeftOut.NAME),
        (lambda rng: "".join(some(rng, HANZI, 2, 3)), LeftOut.NAME),
        (lambda rng: f"{rng.choice(FIRST)}.{rng.choice(LAST)}@example.org", LeftOut.NAME),
        (lambda rng: str(uuid.UUID(bytes=rng.bytes(16))), LeftOut.NAME),
        (lambda rng: f"tel +1 555 {rng.integers(999)} {rng.integers(9999)}", LeftOut.NAME),
        (lambda rng: f"{rng.normal():.1f}; {rng.normal():.1f}", LeftOut.NAME),
        (lambda rng: rng.choice(["Paris, France", "Lyon, France", "Oslo, Norway", "Lima, Peru"]), "category"),
        (lambda rng: rng.choice(["Korea, Republic of", "Peru", "Chad", "Laos"]), "category"),
        (lambda rng: rng.choice(["I do not agree at all", "I agree with some of it", "I agree fully"]), "category"),
    ],
)
def test_what_a_column_is_taken_for(cell, verdict):
    rng = np.random.default_rng(0)
    table = table_of(c=[cell(rng) for _ in range(200)])
    assert judge_columns(table, ["c"], are_named=False, hints=ColumnHints()).verdicts == {"c": verdict}


def test_a_heading_makes_short_capitalised_cells_text():
    rng = np.random.default_rng(0)
    titles = [" ".join(some(rng, WORDS, 2, 3)).title() for _ in range(200)]
    kinds = judge_columns(table_of(jobTitle=titles, who=titles), ["jobTitle", "who"], False, hints=ColumnHints())
    assert kinds.verdicts == {"jobTitle": "text", "who": LeftOut.NAME}


def test_a_slip_among_numbers_is_no_list_of_tags():
    table = table_of(c=[*map(str, range(20)), "3;4"])
    with pytest.raises(InputError, match=r"'3;4' in column 'c' is not a finite number.*dataset.tags=c"):
        judge_columns(table, ["c"], are_named=False, categorical=[], hints=ColumnHints())


def test_a_long_column_with_words_for_most_blanks_is_still_numbers():
    table = table_of(c=["unknown"] * 19_000 + ["1.5"] * 1000)
    assert judge_columns(table, ["c"], are_named=False, hints=ColumnHints()).verdicts == {"c": "number"}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (" b | a||b ", ["a", "b"]),
        ("Rock|ROCK|rock.", ["Rock"]),
        ('["a|b", "c, d", null, "caf\\u00e9"]', ["a|b", "c, d", "café"]),
        ("['it\\'s', \"o'clock\", None]", ["it's", "o'clock"]),
        ("['a' 'b']", ["a", "b"]),
        ("('a', 'b')", ["a", "b"]),
        ("{a,b c}", ["a", "b c"]),
        ("[3, 14]", ["14", "3"]),
        ("[new] a|b [old]", ["[new] a", "b [old]"]),
        ("[]", []),
        ("N/A", []),
    ],
)
def test_the_tags_of_a_cell(cell, expected):
    assert terms_by_row(cells.tags(table_of(c=[cell]), "c", "|")) == [expected]


@given(st.lists(st.sets(st.text("ab|,;'\"\\[]é中", min_size=1, max_size=2), max_size=4), min_size=1, max_size=5))
def test_a_list_gives_its_items_however_it_is_written(rows):
    lists = [sorted(row) for row in rows]
    for column in ([json.dumps(row) for row in lists], [repr(row) for row in lists], [["x"], *lists]):
        found = terms_by_row(cells.tags(table_of(c=column), "c", cells.NO_SEPARATOR))
        assert found[-len(lists) :] == lists


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Well-known, WELL known!", ["known", "well"]),
        ("Straße ﬁn cafe\u0301", ["café", "fin", "strasse"]),
        ("Очень ХОРОШО", ["очень", "хорошо"]),
        ("हिन्दी किताब", ["किताब", "हिन्दी"]),
        ("很好看。ok", ["ok", "好", "好看", "很", "很好", "看"]),
        ("good👍", ["good", "👍"]),
    ],
)
def test_the_words_of_a_cell(cell, expected):
    assert terms_by_row(cells.words(table_of(c=[cell]), "c")) == [expected]


def test_rows_of_several_blocks_share_one_vocabulary(monkeypatch):
    monkeypatch.setattr("gnnrun.tables.cells.bags.ROWS_AT_ONCE", 2)
    bag = cells.words(table_of(c=["a b a", "", "c", "B", "d a"]), "c")
    assert bag.keys == ["a", "b", "c", "d"]
    assert bag.counts.toarray().tolist() == [[2, 1, 0, 0], [0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 1]]


@pytest.mark.parametrize(
    ("column", "separator"),
    [(["a, b|c", "d"], "|"), (["New York", "York", "Oslo"], ""), (["a b c", "b c d", "a"], " "), (["1,2", "3"], ",")],
)
def test_the_separator_of_a_column_that_is_named_as_tags(column, separator):
    assert cells.likeliest_separator(table_of(c=column), "c") == separator
