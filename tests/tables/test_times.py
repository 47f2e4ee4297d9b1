"""The time of each row, however a file gives it."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, write

from gnnrun.datasets.own.sensors.events import EventTable
from gnnrun.datasets.own.sensors.series import SeriesTable

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none"


@pytest.mark.parametrize(
    "columns",
    [
        lambda days: {"time": days.round(10)},
        lambda days: {"time": days.round(6)},
        lambda days: {"date": days // 1, "time": (days % 1).round(9)},
        lambda days: {"time": ((days - 25569) * 86400).round().astype(int) * 10**9},
    ],
)
def test_a_spreadsheets_dates_equal_iso_dates(columns):
    sample_files.events(100)
    iso = EventTable(path="events.csv").read()
    days = pd.Series(iso.time / 86400 + 25569)
    edit("events.csv", lambda table: table.assign(**columns(days)))
    serial = EventTable(path="events.csv").read()
    assert serial.dated
    assert np.array_equal(serial.time, iso.time)


def test_a_counter_among_the_serial_dates_is_refused_until_an_option_says():
    line = sample_files.events(300)
    edit("events.csv", lambda table: table.assign(time=45_000 + table.index))
    assert "dataset.dates=plain" in refusal(line)
    assert not assemble(f"{line} dataset.dates=plain").task.inputs.record.dated


def test_a_series_needs_no_time_and_a_date_may_be_from_any_year():
    write("series.csv", a=np.sin(np.arange(200)), b=np.cos(np.arange(200)))
    assert SeriesTable(path="series.csv").read().time.tolist() == list(range(200))
    write(
        "nodes.csv",
        id=range(40),
        born=["0001-01-01", "1999-12-31", "2024-05-06", ""] * 10,
        label=list("abb") * 13 + ["a"],
    )
    assert assemble(NODES).task.data.feature_names[0] == "born"
