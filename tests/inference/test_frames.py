"""A DataFrame gives the result of the file that pandas read it from."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import edit
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gnnrun import load
from gnnrun.errors import RunWarning

pytestmark = [pytest.mark.usefixtures("without_plots"), pytest.mark.filterwarnings("error::gnnrun.errors.RunWarning")]

TRAIN = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv epochs=2 hidden=8"


def write_graph(ids):
    rng = np.random.default_rng(0)
    count = len(ids)
    nodes = {
        "id": ids,
        "size": rng.normal(size=count).round(3),
        "count": rng.choice(["1", "2", "5", ""], count),
        "flag": rng.integers(2, size=count),
        "member": rng.choice(["True", "False"], count),
        "zip": rng.choice(["01234", "00501", "1.50", "90210", ""], count),
        "city": rng.choice(["Paris", "Oslo", ""], count),
        "joined": rng.choice(["2024-01-13", "2023-06-30", "2021-03-02", ""], count),
        "label": rng.choice(["True", "False"], count),
    }
    pd.DataFrame(nodes).to_csv("nodes.csv", index=False)
    citing, cited = rng.choice(ids, (2, 3 * count))
    pd.DataFrame({"paper_a": citing, "paper_b": cited, "weight": rng.random(3 * count).round(2)}).to_csv(
        "edges.csv", index=False
    )


def saved_table(run):
    return pd.read_parquet(run / "predictions.parquet").assign(split="")


def of_dtype(kind, change):
    """Changes the columns whose dtype is of this kind."""
    return lambda frame: frame.assign(
        **{name: change(cells) for name, cells in frame.items() if cells.dtype.kind == kind}
    )


def with_dates(frame):
    return frame.assign(joined=pd.to_datetime(frame["joined"], utc=True)) if "joined" in frame else frame


CHANGES = {
    "nullable": pd.DataFrame.convert_dtypes,
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "categoricals": lambda frame: frame.astype("category"),
    "floats for whole numbers": of_dtype("i", lambda cells: cells.astype(float)),
    "text for whole numbers": of_dtype("i", lambda cells: cells.astype(str)),
    "sparse": of_dtype("i", lambda cells: cells.astype(pd.SparseDtype(int))),
    "dates": with_dates,
    "yes or no": lambda frame: frame.astype({"flag": bool}) if "flag" in frame else frame,
    "columns backwards": lambda frame: frame.iloc[:, ::-1],
    "extra columns": lambda frame: frame.assign(
        note="seen", other=2.5, facts=[{"a": 1}] * len(frame), tags=[["a"] * row for row in range(len(frame))]
    ),
    "first column as the index": lambda frame: frame.set_index(frame.columns[0]),
    "two columns as the index": lambda frame: frame.set_index(list(frame.columns[:2])),
    "repeats in the index": lambda frame: frame.set_axis([7] * len(frame)),
}


def test_no_form_of_a_frame_changes_the_result_and_none_is_changed(gnnrun):
    write_graph(np.arange(40) * 7 + 10**12)
    run = gnnrun(f"{TRAIN} dataset.directed=true dataset.categorical=zip").run
    model = load(run)
    nodes = pd.read_csv("nodes.csv")
    edges = pd.read_csv("edges.csv")
    for of_nodes, of_edges in zip(CHANGES, [*CHANGES][1:] + [*CHANGES][:1], strict=True):
        frames = {"nodes": CHANGES[of_nodes](nodes), "edges": CHANGES[of_edges](edges)}
        copies = {name: frame.copy(deep=True) for name, frame in frames.items()}
        assert_frame_equal(model.predict(**frames), saved_table(run), check_exact=True, obj=of_nodes)
        for name, frame in frames.items():
            assert_frame_equal(frame, copies[name])

    @given(st.permutations(range(len(nodes))), st.permutations(list(nodes.columns[:-1])), st.randoms())
    def rows_keep_their_predictions(rows, columns, shuffler):
        shuffled_edges = edges.sample(frac=1, random_state=shuffler.randrange(100))
        table = model.predict(nodes.loc[rows, columns], edges=shuffled_edges)
        assert_frame_equal(table, saved_table(run).loc[rows].reset_index(drop=True).assign(label=""), atol=1e-6)

    rows_keep_their_predictions()
    with pytest.warns(RunWarning, match="every edge has the weight 1"):
        model.predict(nodes, edges=edges.drop(columns="weight"))


def test_ids_that_the_model_has_learned_get_their_zeros_back(gnnrun):
    write_graph([f"{number:04}" for number in range(40)])
    run = gnnrun(f"{TRAIN} 'dataset.features=[]' dataset.featureless=identity").run
    table = load(run).predict(pd.read_csv("nodes.csv"), edges=pd.read_csv("edges.csv"))
    assert_frame_equal(table, saved_table(run))


@pytest.mark.parametrize("ids", [np.arange(40) + 5, [f"n{number}" for number in range(40)]], ids=["numbers", "text"])
def test_ids_without_a_header(gnnrun, ids):
    write_graph(ids)
    edit("nodes.csv", lambda table: table.drop(columns="zip").rename(columns={"id": ""}))
    run = gnnrun(TRAIN).run
    model = load(run)
    for nodes in (pd.read_csv("nodes.csv"), pd.read_csv("nodes.csv", index_col=0)):
        assert_frame_equal(model.predict(nodes, edges="edges.csv"), saved_table(run))


@pytest.mark.parametrize("header", [False, True], ids=["none", "numbered by pandas"])
def test_columns_without_names(gnnrun, header):
    sample_files.network()
    frames = {"nodes": pd.read_csv("nodes.csv")[["id", "age", "score", "topic"]], "edges": pd.read_csv("edges.csv")}
    frames = {name: frame.set_axis(range(frame.shape[1]), axis=1) for name, frame in frames.items()}
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv", index=False, header=header)
    run = gnnrun(f"{TRAIN} dataset.label=-1 dataset.header={header}").run
    assert_frame_equal(load(run).predict(**frames), saved_table(run))


def test_times_may_be_the_index_or_be_parted_into_day_and_hour(gnnrun):
    line = f"{sample_files.series(600)} model=gcn epochs=1"
    model = load(gnnrun(line).run)
    expected = model.predict("series.csv")
    frame = pd.read_csv("series.csv", index_col=0, parse_dates=True)
    for readings in (frame, frame.rename_axis(None), frame.tz_localize("UTC").tz_convert("Asia/Tokyo")):
        assert_frame_equal(model.predict(readings), expected)
    with pytest.warns(RunWarning, match="positions= is not read"):
        assert_frame_equal(model.predict(frame, positions=pd.read_csv("places.csv")), expected)
    assert len(model.predict(frame, stride=1)) == 600 - 8 + 1

    frame.assign(date=frame.index.date, time=frame.index.time).to_csv("series.csv", index=False)
    model = load(gnnrun(line).run)
    assert_frame_equal(model.predict(pd.read_csv("series.csv", parse_dates=["date"])), expected)
