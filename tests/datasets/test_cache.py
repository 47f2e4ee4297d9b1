"""Parsed public data is kept, and is never used for other files, options or code than it came from."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from helpers import CONFIGS
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.datasets.cache import entries, keys
from gnnrun.datasets.cache.archive import Archive, read_archive
from gnnrun.datasets.public import networks
from gnnrun.datasets.public.networks import Heterophilous
from gnnrun.runs.options.components import load_components

RAW = Path("data/HeterophilousGraphDataset/minesweeper/raw/minesweeper.npz")


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GNNRUN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def parses(monkeypatch):
    """Grows by one each time that the files are parsed."""
    calls = []
    load = networks.load_published
    monkeypatch.setattr(networks, "load_published", lambda *given, **named: calls.append(1) or load(*given, **named))
    publish(first_feature=1)
    return calls


def publish(first_feature):
    RAW.parent.mkdir(parents=True, exist_ok=True)
    masks = {f"{part}_masks": np.eye(3, dtype=bool)[[row]] for row, part in enumerate(("train", "val", "test"))}
    features = np.array([[first_feature], [2], [3]], dtype=np.float32)
    np.savez(RAW, node_features=features, node_labels=np.array([0, 1, 0]), edges=np.array([[0, 1]]), **masks)


def read(**options):
    return Heterophilous(name="Minesweeper", data_dir="data", **options).read()


def assert_identical(ours, theirs):
    assert type(ours) is type(theirs)
    if is_dataclass(ours):
        for field in fields(ours):
            assert_identical(getattr(ours, field.name), getattr(theirs, field.name))
    elif isinstance(ours, np.ndarray):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.tolist() == theirs.tolist() if ours.dtype == object else ours.tobytes() == theirs.tobytes()
    elif isinstance(ours, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_identical(*pair)
    elif isinstance(ours, dict):
        assert_identical(list(ours.items()), list(theirs.items()))
    else:
        assert ours == theirs


def test_files_are_parsed_once_and_their_folder_is_left_alone(parses):
    assert_identical(read(), read())
    assert len(parses) == 1
    assert [path for path in Path("data").rglob("*") if path.is_file()] == [RAW]


def test_data_and_cache_default_to_the_users_cache_folder(parses, monkeypatch, tmp_path):
    monkeypatch.delenv("GNNRUN_DATA")
    monkeypatch.delenv("GNNRUN_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert plan_jobs([], CONFIGS)[0].config.data_dir == str(tmp_path / "xdg" / "gnnrun")
    read()
    assert len(list(tmp_path.glob("xdg/gnnrun/parsed/*.npz"))) == 1


def test_an_edit_that_keeps_size_and_time_is_seen(parses):
    read()
    before = RAW.stat()
    publish(first_feature=7)
    os.utime(RAW, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert RAW.stat().st_size == before.st_size
    assert read().features.values[0, 0] == 7


def test_an_edit_during_parsing_is_not_stored_under_the_old_content(parses, monkeypatch, cache):
    load = networks.load_published
    monkeypatch.setattr(networks, "load_published", lambda *given, **named: publish(7) or load(*given, **named))
    read()
    assert not list(cache.glob("*"))


def test_other_options_are_parsed_again(parses):
    assert [read(scaling=scaling).features.scaling for scaling in ("none", "rows")] == ["none", "rows"]


def test_a_change_of_the_parser_or_a_library_changes_the_key(monkeypatch):
    source = Path("package/datasets/public/reader.py")
    source.parent.mkdir(parents=True)
    monkeypatch.setattr(keys, "PACKAGE", Path("package"))
    monkeypatch.setattr(keys, "_parser", keys._parser.__wrapped__)
    found = set()
    for text, version in (("a", "1"), ("b", "1"), ("b", "2")):
        source.write_text(text)
        monkeypatch.setattr(keys.metadata, "version", lambda name, version=version: version)
        found.add(keys.key_of("Reader", {}, None))
    assert len(found) == 3


@pytest.mark.parametrize(
    "damage",
    [lambda whole: b"", lambda whole: whole[:-99], lambda whole: whole.replace(b"\0\0\x80?", b"\0\0\x80@", 1)],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_entry_is_replaced(parses, cache, damage):
    first = read()
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert_identical(read(), first)
    assert_identical(read(), first)
    assert len(parses) == 2


def test_a_cache_that_cannot_be_written_is_done_without(parses, cache):
    cache.write_text("not a folder")
    assert_identical(read(), read())
    assert len(parses) == 2


def test_readers_at_the_same_time_leave_one_sound_entry(parses, cache):
    first = read()
    (entry,) = cache.iterdir()

    def store_and_load(_):
        entries._store(first, entry)
        return read_archive(entry)

    with ThreadPoolExecutor(4) as pool:
        for record in pool.map(store_and_load, range(20)):
            assert_identical(record, first)
    assert list(cache.iterdir()) == [entry]


def test_old_entries_make_way_and_other_files_stay(parses, cache, monkeypatch):
    read()
    (old,) = cache.iterdir()
    (cache / "mine.npz").write_bytes(bytes(100_000))
    monkeypatch.setattr(entries, "MOST_BYTES", old.stat().st_size)
    read(scaling="rows")
    assert not old.exists()
    assert len(list(cache.iterdir())) == 2


def test_a_subclass_of_the_user_is_not_cached(parses, cache):
    type("Mine", (Heterophilous,), {"__module__": "mine"})(name="Minesweeper", data_dir="data").read()
    assert not cache.exists()


def test_an_archive_builds_only_records():
    outline = json.dumps(["object", "pathlib", "Path", {}])
    np.savez("other.npz", outline=np.frombuffer(outline.encode(), dtype=np.uint8))
    with pytest.raises(TypeError, match="cannot hold"):
        read_archive(Path("other.npz"))


@given(
    arrays.arrays(st.sampled_from([np.float32, np.float64, np.int64, bool]), arrays.array_shapes(min_side=0)),
    st.lists(st.text()),
)
def test_any_array_comes_back_to_the_bit_and_in_its_layout(array, texts):
    mostly_zeros = np.zeros((30, 4), dtype=np.float32).T
    mostly_zeros[1, :3] = -0.0, np.nan, 5
    value = {"a": (array, array.T), 3: [np.array(texts, dtype=object), mostly_zeros, None, 0.1]}
    with Path("value.npz").open("wb") as file:
        Archive(value).write(file)
    again = read_archive(Path("value.npz"))
    assert_identical(again, value)
    assert again["a"][1].flags.f_contiguous
    assert again[3][1].strides == mostly_zeros.strides


@pytest.mark.parametrize("name", ["cora", "texas", "mutag", "freesolv", "casas", "shapes"])
def test_real_data_comes_back_as_it_was_parsed(real_data, cache, name):
    dataset = load_components(plan_jobs([f"dataset={name}"], CONFIGS)[0].config)["dataset"]
    parsed = dataset.read(predicting=False)
    (entry,) = cache.iterdir()
    assert_identical(read_archive(entry), parsed)


def test_cached_data_needs_neither_pyg_nor_scikit_learn(parses):
    read()
    networks.Digits().read()
    script = (
        "import sys; from gnnrun.datasets.public.networks import *; "
        "Digits().read(); Heterophilous(name='Minesweeper', data_dir='data').read(); "
        "assert not {'torch_geometric', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
