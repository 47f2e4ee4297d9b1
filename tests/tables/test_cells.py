"""Columns of text as numbers, dates and categories."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling


def read(content, name="t.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(name, Spelling(**options), ["id"])


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-31", "2024-02-01"),
        ("31/01/2024", "01/02/2024"),
        ("1/31/2024", "2/1/2024"),
        ("31.01.24", "01.02.24"),
        ("31 Jan 2024", "1 Feb 2024"),
        ("2024/01/31 00:00", "2024/02/01 00:00:00.0"),
        ("2024-01-31T01:00+01:00", "2024-02-01T00:00Z"),
    ],
)
def test_date_spellings(dates):
    assert cells.seconds(read("id,day\na,{}\nb,{}\n".format(*dates)), "day").tolist() == [1706659200, 1706745600]


def test_an_ambiguous_date_needs_an_option():
    content = "id,day\na,01/02/2024\nb,02/02/2024\n"
    with pytest.raises(InputError, match=r"line 2: '01/02/2024'.*dataset\.day_first"):
        cells.seconds(read(content), "day")
    assert np.diff(cells.seconds(read(content, day_first=True), "day")) == [86_400]


def test_categories_merge_spellings_but_not_short_codes():
    table = read("id,kind\na,Paris\nb,PARIS.\nc,Paris\nd,Aa\ne,AA\nf,n/a\n")
    codes, names, *_ = cells.categories(table, "kind")
    assert [names[code] if code >= 0 else None for code in codes] == ["Paris"] * 3 + ["Aa", "AA", None]


@pytest.mark.parametrize(
    ("last_cell", "spelling", "is_plain"),
    [
        ("4e1", Spelling(), True),
        ("nan", Spelling(), True),
        ("", Spelling(), False),
        ("inf", Spelling(), False),
        ("4", Spelling(missing=[4]), False),
        ("4.000", Spelling(decimal="comma"), False),
    ],
)
def test_plain_columns_read_at_once_equal_those_read_one_by_one(last_cell, spelling, is_plain):
    table = read_table(pd.DataFrame({"a": ["1", "2.5"], "b": ["-3", last_cell]}), spelling)
    at_once = cells.plain_numbers(table, ["b", "a"])
    assert list(at_once) == (["b", "a"] if is_plain else [])
    for column, values in at_once.items():
        np.testing.assert_array_equal(values, cells.numbers(table, column))
