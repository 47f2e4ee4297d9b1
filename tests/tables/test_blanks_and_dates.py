"""Cells that could mean two things, and small files that must simply run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, write

from gnnrun.datasets.own.events import EventTable

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none"


def labels(values, options=""):
    write("nodes.csv", id=range(120), x=np.arange(120) % 7 / 3, label=np.resize(np.array(values, dtype=object), 120))
    return f"{NODES} {options}"


@pytest.mark.parametrize(
    ("values", "doubtful"),
    [
        (["EU", "AS", "NA"], "NA"),
        (["K", "Cl", "Na"], "Na"),
        (["1", "2", "unknown"], "unknown"),
        (["cat", "dog", "Unlabeled"], "Unlabeled"),
        ([0, 1, -1], "-1"),
        ([1, 2, 3, 999], "999"),
    ],
)
def test_what_could_be_a_blank_or_a_class_is_refused_until_an_option_says(values, doubtful):
    assert f"dataset.missing=[{doubtful}]" in refusal(labels(values))
    assert len(assemble(labels(values, "dataset.missing=[]")).task.objective.classes) == len(values)
    for option in ("missing", "missing_labels"):
        task = assemble(labels(values, f"dataset.{option}=[{doubtful}]")).task
        assert len(task.objective.classes) == len(values) - 1
        assert task.network.labels.known.sum() == 120 - 120 // len(values)


@pytest.mark.parametrize(
    ("values", "classes"),
    [([-1, 1], 2), (["cat", "dog", "NA"], 2), ([0, 1, "NA"], 2), (["A", "B", "N/A"], 2), ([-2, -1, 0, 1], 4)],
)
def test_what_is_clear_is_read(values, classes):
    assert len(assemble(labels(values)).task.objective.classes) == classes


def test_a_mark_among_quantities_is_refused():
    values = [*np.linspace(1, 9, 50).round(2), -999, -999.0]
    assert "dataset.missing=[-999]" in refusal(labels(values))
    assert np.nanmin(assemble(labels(values, "dataset.missing=[-999]")).task.network.labels.values) == 1


def test_the_advice_on_one_blank_keeps_the_others():
    values = ["cat", "dog", "NA", "unknown"]
    assert "dataset.missing=[unknown,NA]" in refusal(labels(values))
    assert "dataset.missing=[unknown,-999,NA]" in refusal(labels(values, "dataset.missing=[-999]"))
    assert len(assemble(labels(values[:3], "dataset.missing=[-999]")).task.objective.classes) == 2


def test_a_mark_among_features_is_refused_in_new_files_too(gnnrun):
    line = sample_files.network()
    run = gnnrun(f"{line} epochs=1").run
    edit("nodes.csv", lambda table: table.assign(age=table["age"].mask(table.index < 5, "-999")))
    assert "dataset.missing=[-999]" in refusal(line)
    assert "dataset.missing=[-999]" in gnnrun(f"predict {run} --out new.csv", status=2).err
    assert "Filled 5 blank cells" in gnnrun(f"predict {run} dataset.missing=[-999] --out new.csv").out


def test_a_doubtful_label_does_not_block_a_forecast_and_any_name_of_a_time_serves():
    step = np.arange(200)
    write("series.csv", a=np.sin(step), ts=1000 - 3 * step, label=np.resize(["sit", "unknown"], 200))
    line = "dataset=series dataset.path=series.csv dataset.window=4"
    samples = assemble(f"{line} task=forecast task.horizon=1").task.samples
    assert samples.values.ravel() == pytest.approx(np.sin(step[::-1]))
    assert "'unknown'" in refusal(line)


def test_numbers_in_missing_compare_as_numbers():
    rng = np.random.default_rng(0)
    speeds = pd.DataFrame(rng.normal(60, 1, (300, 3)).round(1)).add_prefix("s").mask(rng.random((300, 3)) < 0.1)
    speeds.rename_axis("time").to_csv("blank.csv")
    speeds.fillna(0).rename_axis("time").to_csv("zeros.csv")
    line = "dataset=series task=forecast task.horizon=1 dataset.window=4 dataset.path="
    assert "dataset.missing=[0]" in refusal(f"{line}zeros.csv")
    blank = assemble(f"{line}blank.csv").task.inputs.record
    for mark in ("0", "0.00"):
        assert assemble(f"{line}zeros.csv dataset.missing=[{mark}]").task.inputs.record.fingerprint == blank.fingerprint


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
    assert serial.dated and np.array_equal(serial.time, iso.time)


def test_a_counter_among_the_serial_dates_is_refused_until_an_option_says():
    line = sample_files.events(300)
    edit("events.csv", lambda table: table.assign(time=45_000 + table.index))
    assert "dataset.dates=plain" in refusal(line)
    assert not assemble(f"{line} dataset.dates=plain").task.inputs.record.dated


def test_the_last_column_is_the_label_where_rows_are_numbered():
    np.savetxt("t.txt", np.column_stack([np.arange(60) % 7, np.arange(60) % 5, np.arange(60) % 2]), "%d", "\t")
    task = assemble("dataset=csv dataset.nodes=t.txt dataset.label=-1 graph=knn").task
    assert task.graphs.feature_names == ["1", "2"] and sorted(task.objective.classes) == ["0", "1"]


def test_a_first_column_with_a_blank_is_a_feature():
    write("nodes.csv", colour=["red", "", "blue"] * 20, label=["a", "b"] * 30)
    assert assemble(NODES).task.graphs.feature_names == ["colour=blue", "colour=red"]


def test_an_edge_file_with_only_a_header_is_a_graph_without_edges(gnnrun):
    line = sample_files.network()
    Path("edges.csv").write_text("source,target\n")
    assert "0 directed edges" in gnnrun(f"{line} epochs=1").out
    assert "no edges" in refusal("dataset=csv dataset.edges=edges.csv task=link")


def test_links_are_split_at_random_where_the_data_set_splits_by_class(gnnrun):
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/dataset/blocks.yaml").write_text(
        "# @package _global_\ndefaults:\n  - override /split: per_class\n"
        "dataset: {_target_: gnnrun.datasets.synthetic.sbm.BlockModel, size: 200}\n"
    )
    assert "850 train, 50 val, 100 test" in gnnrun("check --config-dir mine dataset=blocks task=link").out
    assert "split=per_class has no effect" in gnnrun("dataset=sbm task=link split=per_class", status=2).err


def test_a_series_needs_no_time_and_a_date_may_be_from_any_year():
    write("series.csv", a=np.sin(np.arange(200)), b=np.cos(np.arange(200)))
    assert (
        len(
            assemble(
                "dataset=series dataset.path=series.csv task=forecast task.horizon=1 dataset.window=4"
            ).task.sensors
        )
        == 2
    )
    write(
        "nodes.csv",
        id=range(40),
        born=["0001-01-01", "1999-12-31", "2024-05-06", ""] * 10,
        label=list("abb") * 13 + ["a"],
    )
    assert assemble(NODES).task.graphs.feature_names == ["born"]
