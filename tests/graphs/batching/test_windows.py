"""Cutting a recording into windows."""

import numpy as np
import sample_files
from helpers import assemble, text_table
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.records import PARTS
from gnnrun.graphs.batching.windows import window_starts


@given(st.lists(st.integers(1, 20), min_size=1, max_size=6), st.integers(1, 8), st.integers(1, 5))
def test_windows_stay_inside_their_run(lengths, width, stride):
    ends = np.cumsum(lengths)
    expected = [
        start
        for first, end in zip(ends - lengths, ends, strict=True)
        for start in range(first, end - width + 1, stride)
    ]
    assert window_starts(np.repeat(np.arange(len(lengths)), lengths), width, stride).tolist() == expected


def test_no_window_spans_a_gap_or_two_parts_and_windows_are_views():
    line = sample_files.series()
    text_table("series.csv").drop(index=[100, 101, 400]).to_csv("series.csv", index=False)
    task = assemble(f"{line} task=forecast task.horizon=3").task
    samples = task.data
    rows = samples.windows.starts[:, None] + np.arange(8 + 3)
    assert (np.diff(samples.series.raw.time[np.delete(rows, samples.windows.latest, axis=0)]) == 600).all()
    train, val, test = (rows[task.parts[part]] for part in PARTS)
    assert train.max() < val.min()
    assert val.max() < test.min()
    assert samples._from_each_row.data_ptr() == samples.series.scaled.data_ptr()
    assert samples.batch(np.arange(4)).edge_index is samples.batch(np.arange(4, 8)).edge_index
