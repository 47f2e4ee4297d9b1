from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, fitted, same, text_table
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data.records import PARTS
from gnnrun.datasets.public.homes import CASAS, Ordonez
from gnnrun.datasets.public.recordings import DSADS
from gnnrun.graphs.batching.windows import window_starts

BUILDERS = ["proximity", "similarity", "learned", "spatiotemporal", "none", "body 'graph.pairs=[[arm,hip],[hip,leg]]'"]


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
    assert train.max() < val.min() and val.max() < test.min()
    assert samples._from_each_row.data_ptr() == samples.series.scaled.data_ptr()
    assert samples.batch(np.arange(4)).edge_index is samples.batch(np.arange(4, 8)).edge_index


def scramble(name, rows, columns):
    table = text_table(name)
    for column in columns:
        values = table[column][rows]
        table.loc[rows, column] = (
            values.to_numpy()[::-1]
            if values.str.isalpha().all()
            else (values.astype(float) - 7).astype(str).replace("93.0", "100")
        )
    table.to_csv(name, index=False)


@pytest.mark.parametrize(
    ("files", "graph", "name", "columns"),
    [
        *((sample_files.series, graph, "series.csv", ["arm_x", "leg_y"]) for graph in BUILDERS),
        (sample_files.meter, None, "meter.csv", ["mains", "kettle"]),
        (sample_files.events, "behaviour", "events.csv", ["sensor", "value"]),
        (sample_files.events, "event_chain", "events.csv", ["sensor", "value"]),
        (sample_files.scans, "proximity", "scans.csv", [f"ap{index}" for index in range(12)]),
    ],
)
def test_changing_test_data_changes_nothing_fitted(files, graph, name, columns):
    line = files() + (f" graph={graph}" if graph else "")
    before = assemble(line).task
    tested = before.parts.test
    if files is sample_files.scans:
        rows = before.data.ids[tested].astype(int) - 1
    else:
        rows = np.arange(before.data.windows.starts[tested[0]], len(before.inputs.record))
    scramble(name, rows, columns)
    after = assemble(line).task
    assert same(fitted(before), fitted(after))
    assert not np.array_equal(before.data.plain_features(tested), after.data.plain_features(tested))


def test_changing_test_ratings_changes_nothing_fitted():
    before = assemble(line := sample_files.ratings()).task
    ratings, table = before.ratings, text_table("ratings.csv")
    tested = ratings.users[ratings.user[before.parts.test]] + ratings.items[ratings.item[before.parts.test]]
    table.assign(rating=table["rating"].mask((table["user"] + table["item"]).isin(tested), "9")).to_csv(
        "ratings.csv", index=False
    )
    assert same(fitted(before), fitted(assemble(line).task))


def test_random_splits_of_windows_are_refused_unless_they_take_whole_subjects(gnnrun):
    line = sample_files.series()
    assert "would leak" in gnnrun(f"{line} split=random", status=2).err
    table = text_table("series.csv")
    table.assign(subject=table.index // 150).to_csv("series.csv", index=False)
    for split in ("random", "subject", "kfold split.folds=3 split.fold=1"):
        task = assemble(f"{line} split={split}").task
        subject = task.inputs.record.subject[task.data.windows.label_rows]
        assert sum(len(set(subject[task.parts[part]])) for part in PARTS) == 6


def test_a_spatiotemporal_graph_has_three_edge_types_in_the_right_places():
    samples = assemble(f"{sample_files.series()} graph=spatiotemporal graph.instants=4 graph.k=1 model=rgcn").task.data
    g = samples.batch(np.array([5]))
    (instant, sensor), kinds = np.divmod(g.edge_index.numpy(), 3), g.edge_type.numpy()
    assert [
        sorted(
            {
                (abs(a - b), c == d)
                for a, b, c, d in zip(*instant[:, kinds == kind], *sensor[:, kinds == kind], strict=True)
            }
        )
        for kind in range(3)
    ] == [[(0, False)], [(1, True)], [(1, False)]]
    assert torch.equal(g.x[3 * 2 + 1, :4], samples.series.scaled[samples.windows.starts[5] + 4 :][:2, 1].flatten())


def test_markov_edges_are_transition_probabilities():
    single = assemble(sample_files.meter()).task.data.shared.single
    assert torch.zeros(8).index_add(0, single.edge_index[0], single.edge_weight).tolist() == pytest.approx([1] * 8)


def test_an_event_chain_joins_events_in_time_and_by_sensor():
    g = assemble(sample_files.events()).task.data.batch(np.array([9]))
    sensors = g.sensors.identity.tolist()
    repeats = {
        (first, sensors.index(sensors[first], first + 1))
        for first in range(6)
        if sensors[first] in sensors[first + 1 :]
    }
    assert set(map(tuple, g.edge_index.T.tolist())) == {(node, node + 1) for node in range(5)} | repeats


@pytest.mark.parametrize("graph", ["similarity", "learned"])
def test_activities_are_learned_and_a_new_recording_is_aligned_by_name(gnnrun, graph):
    done = gnnrun(f"{sample_files.series()} graph={graph} graph.k=1 epochs=10 task.reference=forest")
    assert min(done.metrics["test/accuracy"], done.metrics["forest/accuracy"]) > 0.8
    assert {"graph.png", "confusion.png"} < {path.name for path in done.run.iterdir()}
    assert set(text_table(done.run / "graph.csv")["target"]) == {"arm", "hip", "leg"}
    table = text_table("series.csv").drop(columns="activity").assign(extra="1.5")
    table[table.columns[::-1]].to_csv("new.csv", index=False)
    gnnrun(f"predict {done.run} dataset.path=new.csv --out new-predictions.csv")
    both = pd.read_csv(done.run / "predictions.csv").merge(pd.read_csv("new-predictions.csv"), on="id")
    assert len(both) > 300 and np.allclose(both["p_sit_x"], both["p_sit_y"], atol=1e-5)
    table.drop(columns="hip_y").to_csv("new.csv", index=False)
    assert "some columns of: hip" in gnnrun(f"predict {done.run} dataset.path=new.csv --out other.csv", status=2).err


def test_a_forecast_is_scored_in_the_datas_units_and_runs_past_the_end(gnnrun):
    done = gnnrun(f"{sample_files.series()} task=forecast task.horizon=2 model=sage epochs=8")
    table, source = pd.read_csv(done.run / "predictions.csv"), pd.read_csv("series.csv", index_col="time")
    last = [
        source.loc[time.replace("T", " "), f"{sensor}_x"]
        for time, sensor in zip(table["id"], table["sensor"], strict=True)
    ]
    assert done.metrics["baseline/mae/step_2"] == pytest.approx((table["label_2"] - last).abs().mean(), rel=1e-4)
    assert done.metrics["test/mae/step_2"] == pytest.approx(
        (table["label_2"] - table["prediction_2"]).abs().mean(), rel=1e-4
    )
    assert done.metrics["test/mae"] < 0.5 * done.metrics["baseline/mae"]
    gnnrun(f"predict {done.run} dataset.path=series.csv --out ahead.csv")
    assert pd.read_csv("ahead.csv").iloc[-1][["label_1", "prediction_1"]].isna().tolist() == [True, False]


def test_a_kettle_is_found_in_the_meter(gnnrun):
    done = gnnrun(f"{sample_files.meter()} epochs=8 task.batch_size=32")
    tested = pd.read_csv(done.run / "predictions.csv").query("split == 'test'")
    assert done.metrics["baseline/mae"] == pytest.approx(tested["label"].mean())
    assert done.metrics["test/mae"] < 0.2 * done.metrics["baseline/mae"]


def test_scans_are_placed_on_map_coordinates(gnnrun):
    done = gnnrun(f"{sample_files.scans()} epochs=25 task.batch_size=32 task.reference=knn")
    tested = pd.read_csv(done.run / "predictions.csv").query("split == 'test'")
    error = np.hypot(tested["label_x"] - tested["prediction_x"], tested["label_y"] - tested["prediction_y"]).mean()
    assert (
        done.metrics["test/position_error"] == pytest.approx(error)
        and error < 0.3 * done.metrics["baseline/position_error"]
    )
    assert done.metrics["test/floor_accuracy"] > 0.8 and done.metrics["knn/position_error"] < 10


def test_check_draws_the_graph(gnnrun):
    gnnrun(f"check {sample_files.series()} graph=proximity graph.k=1")
    (folder,) = Path("outputs/checks").iterdir()
    assert (folder / "graph.png").exists()
    assert sorted(map(sorted, text_table(folder / "graph.csv")[["source", "target"]].to_numpy()))[::2] == [
        ["arm", "hip"],
        ["hip", "leg"],
    ]


def test_both_casas_label_forms():
    Path("marked").write_text(
        "2008-04-01\t10:00:00\tM1\tON\tCook "
        "begin\n2008-04-01\t10:00:01.5\tAD1\t0.4\n2008-04-01\t10:00:02\tM1\tOFF\tCook "
        "end\n2008-02-01\t10:00:00\tD1\tOPEN\n"
    )
    log = CASAS(path="marked", data_dir="").read()
    assert (log.labels.values.tolist(), log.state.tolist(), log.stretch.tolist()) == (
        [-1, 0, 0, 0],
        [1, 1, 0, -1],
        [0, 1, 1, 1],
    )
    Path("labelled").write_text(
        "2011-06-15 01:03:39.1 Hall Door OPEN Leave\n2011-06-15 01:03:40.28 Bed Bed OFF Sleep\n"
    )
    log = CASAS(path="labelled", data_dir="").read()
    assert (log.sensors, log.labels.classes) == (("Bed/Bed", "Hall/Door"), ("Leave", "Sleep"))


def test_ordonez_intervals_become_events():
    Path("X_Sensors.txt").write_text(
        "Start\tEnd\n---\t---\n2012-01-01 10:00:00\t\t2012-01-01 10:30:00\t\tDoor\tPIR\t\tHall\n"
    )
    Path("X_ADLs.txt").write_text("Start\tEnd\n---\t---\n2012-01-01 09:00:00 \t2012-01-01 10:10:00\t\tLunch\t\n")
    log = Ordonez(path="X_Sensors.txt", data_dir="").read()
    assert (log.sensors, log.state.tolist(), log.labels.values.tolist()) == (("Door/Hall",), [1, -1], [0, -1])


def test_zero_padding_in_dsads_is_in_no_window():
    Path("data/a05/p1").mkdir(parents=True)
    np.savetxt("data/a05/p1/s01.txt", np.vstack([np.ones((100, 45)), np.zeros((25, 45))]), delimiter=",")
    series = DSADS(path="data", data_dir="").read()
    assert window_starts(series.stretch, 50, 25).tolist() == [0, 25, 50]
    assert series.labels.classes[series.labels.values[0]] == "stairs up"
