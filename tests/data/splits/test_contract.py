"""What every split must do."""

import copy
import pkgutil

import numpy as np
import pytest
import sample_files
import yaml
from helpers import CONFIGS, assemble, edit, same

from gnnrun.data.molecules import Molecules
from gnnrun.data.records import Parts, numbered
from gnnrun.data.splits.split import Items

FOR_RECORDINGS = ("subject", "time")
OPTIONS = {"file": {"path": "split.npz"}, "planetoid": {"val": 50, "test": 100}}


def split_called(name):
    options = yaml.safe_load(CONFIGS.choices("split")[name].read_text()) | OPTIONS.get(name, {})
    return pkgutil.resolve_name(options.pop("_target_"))(seed=3, **options)


def labelled_items(count):
    """Their own split has no validation part, so that even `split=public` draws."""
    pool = np.arange(count)
    given = Parts(pool[:-30], pool[:0], pool[-30:])
    np.savez("split.npz", train=np.arange(300), test=np.arange(300, 400))
    rings = Molecules(np.array([f"C1C{'C' * (1 + item % 20)}1" for item in pool]))
    return Items(pool=pool, classes=pool % 2, given=(given,), ids=numbered(count), molecules=rings)


def rows_of_a_recording(count):
    line = sample_files.series(count)
    edit("series.csv", lambda table: table.assign(subject=table.index * 4 // count))
    return Items(pool=np.arange(count), timeline=assemble(line).record)


@pytest.mark.parametrize("name", CONFIGS.choices("split"))
def test_a_call_changes_neither_the_split_nor_the_items(name):
    make_items = rows_of_a_recording if name in FOR_RECORDINGS else labelled_items
    split = split_called(name)
    items = make_items(400)
    untouched = copy.deepcopy(items)
    first = split(items)
    split(make_items(600))
    assert vars(split) == vars(split_called(name))
    assert same(split(items), first)
    for field in ("pool", "classes", "given"):
        assert same(getattr(items, field), getattr(untouched, field))
