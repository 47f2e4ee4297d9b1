"""The splits that are drawn at random."""

import numpy as np
import pytest
import sample_files
from helpers import assemble, text_table
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.records import PARTS
from gnnrun.data.splits.kfold import KFold
from gnnrun.data.splits.per_class import PerClass
from gnnrun.data.splits.random import Random
from gnnrun.data.splits.split import Items
from gnnrun.errors import InputError

sizes = st.lists(st.integers(1, 60), min_size=2, max_size=5).filter(lambda counts: sum(counts) >= 20)


def items(counts, **more):
    return Items(pool=np.arange(sum(counts)), classes=np.repeat(np.arange(len(counts)), counts), **more)


@given(sizes, st.integers(0, 99))
def test_a_random_split_is_a_stratified_partition_with_every_class_in_training(counts, seed):
    data = items(counts)
    parts = Random(seed=seed)(data).parts
    assert sorted(np.concatenate([parts[part] for part in PARTS])) == list(data.pool)
    trained = np.bincount(data.classes[parts.train], minlength=len(counts))
    assert trained.min() >= 1
    assert np.abs(trained - 0.6 * np.array(counts)).max() <= 2.5
    assert np.array_equal(Random(seed=seed)(data).parts.test, parts.test)


@given(sizes)
def test_each_item_is_tested_in_exactly_one_fold(counts):
    folds = [KFold(folds=4, fold=fold, seed=1)(items(counts)).parts for fold in range(4)]
    assert sorted(np.concatenate([parts.test for parts in folds])) == list(range(sum(counts)))
    assert all(
        len({*parts.train, *parts.val, *parts.test}) == sum(counts) == sum(len(parts[part]) for part in PARTS)
        for parts in folds
    )


@pytest.mark.parametrize("split", [Random(seed=0), KFold(folds=3, fold=1, seed=0)])
def test_a_group_is_never_parted(split):
    groups = np.arange(60) // 4
    parts = split(items([30, 30], groups=groups)).parts
    assert sum(len(set(groups[parts[part]])) for part in PARTS) == 15


def test_per_class():
    data = items([60, 90])
    parts = PerClass(seed=0)(data).parts
    assert [np.bincount(data.classes[parts[part]]).tolist() for part in PARTS] == [[20, 20], [30, 30], [10, 40]]
    with pytest.raises(InputError, match="smallest class has 50"):
        PerClass(seed=0)(items([50, 90]))


def test_random_splits_of_windows_are_refused_unless_they_take_whole_subjects(gnnrun):
    line = sample_files.series()
    assert "would leak" in gnnrun(f"{line} split=random", status=2).err
    table = text_table("series.csv")
    table.assign(subject=table.index // 150).to_csv("series.csv", index=False)
    for split in ("random", "subject", "kfold split.folds=3 split.fold=1"):
        task = assemble(f"{line} split={split}").task
        subject = task.inputs.record.subject[task.data.windows.label_rows]
        assert sum(len(set(subject[task.parts[part]])) for part in PARTS) == 6
