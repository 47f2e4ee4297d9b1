"""New cells are read as training's were written, or refused."""

import numpy as np
import pandas as pd
import pytest
from helpers import write

import gnnrun as api
from gnnrun.datasets.own.sensors.events import EventTable
from gnnrun.datasets.own.sensors.scans import ScanTable
from gnnrun.datasets.own.sensors.series import SeriesTable
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling

GERMAN = ["5.769,50", "120", "8.100"]
ENGLISH = ["5,769.50", "120", "8,100"]
SMALL = ["5,5", "120", "8,125"]
DAY_FIRST = ["25/03/2023", "01/02/2023"]
MONTH_FIRST = ["03/25/2023", "01/02/2023"]


def table_of(values, **options):
    return read_table(pd.DataFrame({"c": values}), Spelling(**options))


def features_after(training, new):
    state = TableFeatures(table_of(training)).fit(np.arange(len(training)))
    return TableFeatures(new).transform(state).tolist()


@pytest.mark.parametrize(
    ("training", "new", "meant"),
    [
        (GERMAN, ["8.250"], [8250]),
        (GERMAN, ["8,250"], [8.25]),
        (GERMAN, ["8250.5", "0.125", "7"], [8250.5, 0.125, 7]),
        (GERMAN, [8.125], [8.125]),
        (GERMAN, [8.125, "NA"], [8.125, None]),
        (ENGLISH, ["8,250"], [8250]),
        (ENGLISH, ["8,25"], [8.25]),
        (SMALL, ["8,250"], [8.25]),
        (["0.5", "120"], ["8.250"], [8.25]),
        (DAY_FIRST, ["03/04/2023"], ["2023-04-03"]),
        (DAY_FIRST, ["03/25/2023", "04/04/2023"], ["2023-03-25", "2023-04-04"]),
        (MONTH_FIRST, ["03/04/2023"], ["2023-03-04"]),
        (["yes", "no", "maybe"], [True, False], ["yes", "no"]),
    ],
)
def test_new_cells_are_read_as_they_are_meant(training, new, meant):
    assert features_after(training, table_of(new)) == features_after(training, table_of(meant))


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (GERMAN, ["8.250", "8250.5"], "'8.250' in column 'c' reads two ways"),
        (GERMAN, ["1,5", "8250.5"], "'8250.5' in column 'c' is not a finite number"),
        (GERMAN, [8.125, "1.000,5"], "Give them all as numbers, or all as text"),
        (SMALL, ["8.250"], "dataset.decimal"),
        (["0.5", "120"], ["8,250"], "dataset.decimal"),
        (DAY_FIRST, ["03/04/2023", "03/25/2023"], "'03/04/2023' in column 'c' reads two ways"),
        (["2023-03-25", "2023-01-02"], ["03/04/2023"], "dataset.day_first"),
    ],
)
def test_new_cells_that_could_mean_two_things_are_refused(training, new, message):
    with pytest.raises(InputError, match=message):
        features_after(training, table_of(new))


def test_an_option_and_a_sheets_own_numbers_win_over_training():
    expected = features_after(GERMAN, table_of([8.125]))
    assert features_after(GERMAN, table_of(["8.125"], decimal="point")) == expected
    pd.DataFrame({"c": [8.125]}).to_excel("new.xlsx", index=False)
    assert features_after(GERMAN, read_table("new.xlsx", Spelling(), ["c"])) == expected
    expected = features_after(DAY_FIRST, table_of(["2023-03-04"]))
    assert features_after(DAY_FIRST, table_of(["03/04/2023"], day_first=False)) == expected


@pytest.mark.parametrize(
    ("dates", "order"),
    [
        ([*DAY_FIRST, ""], True),
        (["3/25/23 10:00"], False),
        (["01/02/2023"], None),
        (["25/03/2023", "03/25/2023"], None),
        (["2023-03-25"], None),
        (pd.to_datetime(["2023-03-25"]), None),
    ],
)
def test_day_order(dates, order):
    assert cells.day_order(table_of(dates), "c") is order


def test_a_saved_run_reads_one_row_as_training_read_its_nodes_edges_and_mappings(without_plots):
    ids = [f"n{node}" for node in range(30)]
    amounts = np.resize(GERMAN, 30)
    write("nodes.csv", id=ids, amount=amounts, joined=np.resize(DAY_FIRST, 30), label=np.resize(list("xxyy"), 30))
    write("edges.csv", source=ids, target=np.roll(ids, 1), paid=amounts)
    profiles = {node: {"owed": amounts[row], "tags": ["a", "b", "c"][: 1 + row % 3]} for row, node in enumerate(ids)}
    pd.Series(profiles).to_json("profile.json")
    files = "dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.node_features=profile.json"
    line = f"dataset=csv {files} dataset.edge_features=paid model=gine epochs=1 probes=[]"
    model = api.load(api.run(*line.split(), quiet=True).folder)

    def embedding(amount, date, tags):
        nodes = pd.DataFrame({"id": ["q", "r"], "Amount": amount, "joined": date})
        edges = pd.DataFrame({"source": ["q"], "target": "r", "paid": amount})
        return model.embed(nodes=nodes, edges=edges, node_features={"q": {"owed": amount, "tags": tags}})

    assert embedding("8.250", "03/04/2023", []).equals(embedding(8250, "2023-04-03", None))
    assert embedding(8250, "2023-04-03", [7]).equals(embedding(8250, "2023-04-03", ["unknown"]))


def test_recordings_and_scans_keep_their_formats():
    def read_again(kind, training, new, **options):
        formats = kind(path=pd.DataFrame(training), **options).read().inferred_options["trained_formats"]
        return kind(path=pd.DataFrame(new), predicting=True, trained_formats=formats, **options).read()

    training = {"time": DAY_FIRST, "value": GERMAN[:2]}
    new = {"time": ["03/04/2023"], "value": ["8.250"]}
    series = read_again(SeriesTable, training, new)
    events = read_again(EventTable, training | {"sensor": "s"}, new | {"sensor": "s"})
    assert series.time.tolist() == events.time.tolist() == [pd.Timestamp("2023-04-03").timestamp()]
    assert series.values.item() == events.number.item() == 8250
    scans = read_again(ScanTable, {"x": [1, 2], "y": [1, 2], "ap": ["-55,5", "-60"]}, {"ap": ["-55,125"]})
    assert scans.strength.item() == -55.125
