"""Parquet files and DataFrames keep the types of their columns."""

import datetime

import numpy as np
import pandas as pd
import pytest

from gnnrun.datasets.own.tables import UserTables
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling


@pytest.fixture(params=["DataFrame", "Parquet"])
def read(request):
    def read_columns(columns, **spelling):
        frame = pd.DataFrame(columns)
        if request.param == "DataFrame":
            return read_table(frame, Spelling(**spelling))
        frame.to_parquet("t.parquet")
        return read_table("t.parquet", Spelling(**spelling))

    return read_columns


def test_numbers_and_dates_are_not_text(read):
    table = read({"id": [7, 8], "size": [0.5, None], "day": [datetime.date(1970, 1, 2), None], "city": [" Oslo", None]})
    assert [table.stored_type(column) for column in table.columns] == ["number", "number", "date", "text"]
    np.testing.assert_array_equal(cells.numbers(table, "size"), [0.5, np.nan])
    np.testing.assert_array_equal(cells.seconds(table, "day"), [86_400, np.nan])
    assert table["id"].tolist() == ["7", "8"]
    assert table["city"].tolist() == ["Oslo", ""]


def test_how_text_is_spelled_does_not_change_a_number(read):
    table = read({"typed": [1.234, 2.5], "text": ["1.234", "2,5"]}, decimal="comma")
    assert cells.numbers(table, "typed").tolist() == [1.234, 2.5]
    assert cells.numbers(table, "text").tolist() == [1234, 2.5]


def test_a_float32_is_the_number_that_was_typed(read):
    table = read({"size": np.array([0.1, -999.9], dtype=np.float32)}, missing=[-999.9])
    np.testing.assert_array_equal(cells.numbers(table, "size"), [0.1, np.nan])


def test_a_blank_that_is_given_as_text_matches_a_number(read):
    assert cells.blank(read({"size": [5, -1]}, missing=["-1"]), "size").tolist() == [False, True]


def test_a_time_with_a_zone_is_moved_to_utc(read):
    table = read({"time": pd.to_datetime(["1970-01-01 03:00:01.5"]).tz_localize("Etc/GMT-3")})
    assert cells.looks_like_dates(table, "time")
    assert cells.seconds(table, "time").tolist() == [1.5]


def test_a_list_becomes_a_column_for_each_position(read):
    table = read({"x": [[1.0, 2.0], [3.0, 4.0]]})
    assert table.columns == ["x_0", "x_1"]
    assert cells.numbers(table, "x_1").tolist() == [2, 4]
    with pytest.raises(InputError, match=r"the column 'x'.*lists of one length"):
        read({"x": [[1.0, 2.0], [3.0]]})


def test_an_error_names_the_row_and_the_value(read):
    with pytest.raises(InputError, match="row 2: 'inf' in column 'size'"):
        cells.numbers(read({"size": [1, np.inf]}), "size")


def test_names_that_differ_only_in_padding_are_refused(read):
    with pytest.raises(InputError, match="two columns called 'size'"):
        read({"size": [1], "size ": [2]})


def test_an_index_with_a_name_is_a_column(read):
    table = read(pd.DataFrame({"size": [1, 2]}, index=pd.Index(["a", "b"], name="id")))
    assert table["id"].tolist() == ["a", "b"]


def test_an_index_without_a_name_is_no_column(read):
    assert read(pd.DataFrame({"size": [1, 2]}, index=[9, 4])).columns == ["size"]


def test_a_dataframe_may_hold_anything_that_pandas_allows():
    frame = pd.DataFrame(
        {
            0: [1, "two", None],
            "kind": pd.Categorical(["b", None, "a"]),
            "count": pd.array([1, None, 3], dtype="Int64"),
            "huge": [2**70, 1, 2],
            "sparse": pd.arrays.SparseArray([0, 0, 1.5], fill_value=0),
        }
    )
    table = read_table(frame, Spelling())
    assert table["0"].tolist() == ["1", "two", ""]
    assert table["kind"].tolist() == ["b", "", "a"]
    assert table["count"].tolist() == ["1", "", "3"]
    assert table["huge"].iloc[0] == str(2**70)
    assert cells.numbers(table, "sparse").tolist() == [0, 0, 1.5]


def test_a_parquet_file_keeps_the_fingerprint_that_saved_runs_know_it_by():
    nodes = {
        "id": [3, 1, 2],
        "size": [1.0, None, 2.5],
        "small": np.array([0.1, 0.2, 0.3], dtype=np.float32),
        "born": pd.to_datetime(["2024-01-31", "2024-02-01", None]).as_unit("us"),
        "member": [True, False, True],
        "city": ["Oslo", None, " Lima "],
        "label": np.array([0.1, 0.7, 1.3], dtype=np.float32),
    }
    pd.DataFrame(nodes).to_parquet("nodes.parquet")
    assert UserTables(nodes="nodes.parquet").read().fingerprint == "57ebb44cbe88b37c34f335b5479bd3aa"


def test_ids_that_pandas_saved_as_a_range_are_read():
    pd.DataFrame({"size": [0.5, 1.5, 2.5]}, index=pd.RangeIndex(1, 4, name="id")).to_parquet("nodes.parquet")
    pd.DataFrame({"source": [1], "target": [2]}).to_csv("edges.csv", index=False)
    network = UserTables(nodes="nodes.parquet", edges="edges.csv").read()
    assert network.ids.tolist() == ["1", "2", "3"]
    assert network.links.index.tolist() == [[0], [1]]
