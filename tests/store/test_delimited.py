"""`as_delimited`, against pandas' own reader and writer."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.store.delimited import as_delimited

TEXT = st.text(alphabet='ab é,\t"\n\r;5', max_size=5)
ROWS = st.lists(st.tuples(TEXT, st.floats(), st.floats(width=32), st.integers(-9, 9), st.booleans()), max_size=5)


@given(ROWS, st.sampled_from(",\t"))
def test_a_table_reads_back_as_it_was(rows, separator):
    types = {"a,b": "str", "dou\rble": "float64", "single": "float32", 'a "count"': "int64", "flag": "bool"}
    table = pd.DataFrame(rows, columns=list(types)).astype(types)
    written = io.BytesIO(as_delimited(table, separator))
    found = pd.read_csv(written, sep=separator, dtype=types, float_precision="round_trip")
    pd.testing.assert_frame_equal(found.fillna({"a,b": ""}), table, check_exact=True)


@pytest.mark.parametrize(
    "values",
    [
        [1.0, -2.0],
        [0.25, np.nan],
        ["x", None],
        [1, "x"],
        pd.array([1, None], dtype="Int64"),
        pd.array([0.5, None], dtype="Float64"),
        pd.Categorical(["x", "y"]),
        pd.to_datetime(["2020-01-01 10:00", None]),
        pd.to_timedelta([-90, 5], unit="s"),
    ],
)
def test_plain_cells_are_spelled_as_pandas_spells_them(values):
    table = pd.DataFrame({"id": [1, 2], "value": values})
    assert bytes(as_delimited(table)).decode() == table.to_csv(index=False, lineterminator="\n")


def test_formulas_become_text():
    table = pd.DataFrame({"=sum": ["=1+1", " +2*3", "-5", "@name", "a=b"]})
    assert bytes(as_delimited(table)).decode().splitlines() == ["'=sum", "'=1+1", "' +2*3", "-5", "@name", "a=b"]
