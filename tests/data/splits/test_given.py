"""Splits that come with the user's files."""

import numpy as np
import pytest
import sample_files
from helpers import (
    assemble,
    edit,
    refusal,
    sizes_of_parts,
    text_table,
)


def parts(count):
    return np.resize(["train", "train", "Validation", "TEST"], count)


@pytest.mark.parametrize("column", ["split", "my groups"])
@pytest.mark.parametrize(
    ("files", "name", "more"),
    [
        (sample_files.network, "nodes.csv", ""),
        (sample_files.labelled_edges, "edges.csv", ""),
        (sample_files.typed, "edges.csv", "task=link"),
        (sample_files.triples, "triples.csv", "split.repeats=apart"),
        (sample_files.ratings, "ratings.csv", ""),
        (sample_files.molecules, "molecules.csv", ""),
        (sample_files.scans, "scans.csv", ""),
    ],
)
def test_a_split_column_is_used_named_or_not(files, name, more, column):
    line = f"{files()} {more}"
    edit(name, lambda table: table.assign(**{column: parts(len(table))}))
    rows = parts(len(text_table(name)))
    expected = ", ".join(
        f"{(rows == name).sum()} {part}" for name, part in (("train", "train"), ("Validation", "val"), ("TEST", "test"))
    )
    assert sizes_of_parts(line) == expected
    assert sizes_of_parts(f"{line} 'dataset.split={column}'") == expected
    assert sizes_of_parts(f"{line} split=random") != expected


def test_other_forms_of_a_split(gnnrun):
    line = sample_files.network()
    assert "dataset.split=none has" not in gnnrun(f"check {line} dataset.split=none").err
    edit("nodes.csv", lambda table: table.assign(train_mask=table.index < 50, test_mask=table.index >= 70))
    task = assemble(line).task
    assert sizes_of_parts(line) == "40 train, 10 val, 10 test"
    assert len(task.data.feature_names) == 5
    edit("nodes.csv", lambda table: table.assign(part=parts(80)))
    assert "dataset.split=part has no effect" in gnnrun(f"{line} task=link dataset.split=part", status=2).err

    line = sample_files.network()
    edit("nodes.csv", lambda table: table.assign(training=table.index % 5 // 3, test=table.index % 3 // 2))
    assert {"training", "test"} < set(assemble(line).task.data.feature_names)
    edit("nodes.csv", lambda table: table.drop(columns=["training", "test"]).assign(is_test=table.index >= 50))
    assert sizes_of_parts(line) == "40 train, 10 val, 30 test"
    edit("nodes.csv", lambda table: table.assign(split=table.index % 3))
    assert "'0' in column 'split' is not train, val or test" in refusal(line)

    line = sample_files.series(450)
    edit("series.csv", lambda table: table.assign(split=np.repeat(["test", "train", "val"], 150)))
    task = assemble(line).task
    assert (
        task.data.windows.label_rows[task.parts.test].max()
        < 150
        <= task.data.windows.label_rows[task.parts.train].min()
    )
