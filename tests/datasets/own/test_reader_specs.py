"""What holds for every reader of one table or of arrays: it is a frozen spec and a pure function."""

import copy
import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import sample_files

from gnnrun.datasets.own.arrays import UserArrays, read_arrays
from gnnrun.datasets.own.ratings import RatingTable, read_pairs, read_ratings
from gnnrun.datasets.own.sensors.events import EventTable, read_events
from gnnrun.datasets.own.sensors.scans import ScanTable, read_scans
from gnnrun.datasets.own.sensors.series import SeriesTable, read_series
from gnnrun.datasets.own.smiles import Smiles, read_molecules
from gnnrun.datasets.own.triples import Triples, read_triples
from gnnrun.errors import InputError


class Reader(NamedTuple):
    write_sample: Callable
    dataset: object
    read: Callable


READERS = {
    "series": Reader(sample_files.series, SeriesTable(path="series.csv", ignore=["leg_x", "leg_y"]), read_series),
    "events": Reader(sample_files.events, EventTable(path="events.csv"), read_events),
    "scans": Reader(sample_files.scans, ScanTable(path="scans.csv"), read_scans),
    "ratings": Reader(sample_files.ratings, RatingTable(path="ratings.csv"), read_ratings),
    "triples": Reader(sample_files.triples, Triples(path="triples.csv"), read_triples),
    "smiles": Reader(sample_files.molecules, Smiles(path="molecules.csv", label="size"), read_molecules),
}


@pytest.fixture(params=READERS)
def reader(request):
    if request.param == "smiles":
        pytest.importorskip("rdkit")
    READERS[request.param].write_sample()
    return READERS[request.param]


def typed_frame(path):
    """The file with its numbers as numbers, its times as dates, and an index that does not count its rows."""
    frame = pd.read_csv(path, float_precision="round_trip")
    if "time" in frame:
        frame["time"] = pd.to_datetime(frame["time"])
    return frame.set_axis(frame.index[::-1] * 10)


@pytest.mark.parametrize("with_split", [False, True])
def test_a_dataframe_gives_the_record_that_its_csv_file_gives(reader, with_split):
    path = reader.dataset.path
    if with_split:
        frame = pd.read_csv(path, dtype=str)
        frame["split"] = np.where(frame.index < 0.7 * len(frame), "train", "test")
        frame.to_csv(path, index=False)
    from_file = reader.dataset.read()
    from_frame = reader.read(reader.dataset.spec(typed_frame(path)))
    assert from_frame.fingerprint == from_file.fingerprint
    assert from_frame.inferred_options == from_file.inferred_options
    assert list(from_frame.notes) == [note.replace(path, "the DataFrame") for note in from_file.notes]
    assert any("split of its own" in note for note in from_frame.notes) == with_split


def test_reading_changes_neither_the_options_nor_the_frame(reader):
    options = copy.deepcopy(vars(reader.dataset))
    frame = typed_frame(reader.dataset.path)
    spec = reader.dataset.spec(frame)
    assert reader.read(spec).fingerprint == reader.read(spec).fingerprint
    assert vars(reader.dataset) == options
    pd.testing.assert_frame_equal(frame, typed_frame(reader.dataset.path))
    with pytest.raises(dataclasses.FrozenInstanceError):
        reader.dataset.path = "other.csv"


def test_the_tables_about_sensors_may_be_dataframes_too():
    sample_files.series()
    pairs = pd.DataFrame({"from": ["hip", "hip"], "to": ["arm", "leg"], "distance": [1.5, 2.0]})
    places = pd.DataFrame({"sensor": ["leg", "arm", "hip"], "x": [0, 1, 2], "y": [3, 4, 5]})
    spec = SeriesTable(path="series.csv").spec("series.csv")
    series = read_series(dataclasses.replace(spec, edges=pairs, distances=pairs, positions=places))
    assert series.sensors == ("arm", "hip", "leg")
    assert series.links.index.tolist() == [[0, 1], [1, 2]]
    assert series.distances.tolist() == [[np.inf, 1.5, np.inf], [1.5, np.inf, 2], [np.inf, 2, np.inf]]
    assert series.positions.tolist() == [[1, 4], [2, 5], [0, 3]]


def test_a_series_needs_no_column_but_its_readings():
    series = read_series(SeriesTable(path="").spec(pd.DataFrame({"arm": [0.5, 1.5, 0.25], "hip": [2.5, 0.5, 1.0]})))
    assert series.time.tolist() == [0, 1, 2]
    assert series.values[:, :, 0].tolist() == [[0.5, 2.5], [1.5, 0.5], [0.25, 1]]


def test_arrays_in_memory_give_the_record_that_their_file_gives():
    arrays = {"x": np.arange(6).reshape(3, 2), "y": np.array(["b", "", "a"]), "edge_index": np.array([[2, 1], [1, 2]])}
    np.savez("graph.npz", **arrays)
    dataset = UserArrays(path="graph.npz")
    network = read_arrays(dataset.spec(arrays))
    assert network.fingerprint == dataset.read().fingerprint
    assert network.labels.values.tolist() == [1, -1, 0]
    assert network.links.index.tolist() == [[1], [2]]
    assert network.notes == ("Merged 1 repeated edge.",)


def test_an_error_names_the_row_of_a_dataframe():
    frame = pd.DataFrame({"user": ["u1", "u2", "u3"], "item": ["i1", "i2", "i3"], "rating": ["4", "good", "5"]})
    with pytest.raises(InputError, match="the DataFrame, row 2: 'good' in column 'rating'"):
        read_ratings(RatingTable(path="").spec(frame))


def test_one_column_cannot_be_both_the_user_and_the_item():
    frame = pd.DataFrame({"user": ["u1", "u2"], "item": ["i1", "i2"], "rating": [4, 5]})
    with pytest.raises(InputError, match="'item' cannot be both the user and the item"):
        read_ratings(RatingTable(path="", user="item").spec(frame))
    swapped = read_ratings(RatingTable(path="", user="item", item="user").spec(frame))
    assert swapped.users.tolist() == ["i1", "i2"]


def test_pairs_to_predict_for_need_no_ratings():
    pairs = read_pairs(pd.DataFrame({"movieId": [7, 8], "userId": [1, 2]}))
    assert pairs.user_column == "userId"
    assert pairs.item_column == "movieId"


def test_relations_and_sensors_that_differ_only_in_spelling_stay_apart_with_a_note():
    triples = pd.DataFrame({"head": ["a", "b", "c"], "relation": ["knows", "KNOWS", "owns"], "tail": ["b", "c", "a"]})
    network = read_triples(Triples(path="").spec(triples))
    assert network.links.type_names == ("KNOWS", "knows", "owns")
    assert network.notes[-1].startswith("Read as different relations: 'KNOWS' and 'knows'.")

    log = pd.DataFrame({"time": [1, 2, 3], "sensor": ["Lamp", "lamp", "door"]})
    events = read_events(EventTable(path="").spec(log))
    assert events.sensors == ("Lamp", "door", "lamp")
    assert any(note.startswith("Read as different sensors: 'Lamp' and 'lamp'.") for note in events.notes)
