"""Cells that could be a blank or could be data."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, write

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
        assert task.labels.known.sum() == 120 - 120 // len(values)


@pytest.mark.parametrize(
    ("values", "classes"),
    [([-1, 1], 2), (["cat", "dog", "NA"], 2), ([0, 1, "NA"], 2), (["A", "B", "N/A"], 2), ([-2, -1, 0, 1], 4)],
)
def test_what_is_clear_is_read(values, classes):
    assert len(assemble(labels(values)).task.objective.classes) == classes


def test_a_mark_among_quantities_is_refused():
    values = [*np.linspace(1, 9, 50).round(2), -999, -999.0]
    assert "dataset.missing=[-999]" in refusal(labels(values))
    assert np.nanmin(assemble(labels(values, "dataset.missing=[-999]")).task.labels.values) == 1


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
    samples = assemble(f"{line} task=forecast task.horizon=1").task.data
    assert samples.series.raw.values.ravel() == pytest.approx(np.sin(step[::-1]))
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
