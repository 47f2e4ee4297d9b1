"""Predictions that respect levels, direction and types."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import assemble, edit, refusal, text_table, trained, write

FORECAST = "dataset=series dataset.path=series.csv task=forecast task.horizon=2 dataset.window=6 model=sage hidden=16"
METER = (
    "dataset=series dataset.path=meter.csv dataset.label=fridge dataset.label_type=number task=disaggregate "
    "model=gcn dataset.window=9 graph=markov"
)


def waves(offset=0.0, rows=300):
    step = np.arange(rows)
    write("series.csv", time=step, a=np.sin(step / 4).round(2), b=(offset + np.cos(step / 5)).round(2))


def test_a_sensors_level_changes_no_forecast_and_values_keep_their_digits(gnnrun):
    waves()
    plain = trained(f"{FORECAST} epochs=10")[1]
    waves(90_000_167)
    done = gnnrun(f"{FORECAST} epochs=10")
    assert done.metrics["test/mae"] == pytest.approx(plain["test/mae"], rel=1e-3)
    table = pd.read_csv(done.run / "predictions.csv").query("sensor == 'b' and split == 'test'")
    assert table["label_1"].tolist() == pd.read_csv("series.csv")["b"][table["id"] + 1].tolist()
    assert (table["prediction_1"] - table["label_1"]).abs().max() < 0.5


def test_a_forecast_from_a_blank_reading_starts_at_the_last_one():
    step = np.arange(300)
    write("series.csv", time=step, a=np.where(step % 10 == 5, np.nan, step + 0.25), b=step / 2)
    task = assemble(FORECAST).task
    (window,) = np.flatnonzero(task.data.windows.label_rows == 255)
    assert task.supervision.truth.last_readings(np.array([window])).ravel().tolist() == [254.25, 127.5]


def test_every_test_step_is_scored_and_the_last_row_is_forecast_from(gnnrun):
    waves()
    run = gnnrun(f"{FORECAST} epochs=1").run
    own = text_table(run / "predictions.csv").query("sensor == 'a'")
    assert own["id"][own["split"] == "test"].tolist() == list(map(str, range(245, 298)))
    assert own[["id", "split", "label_1"]].iloc[-1].tolist() == ["299", "", ""]
    waves(rows=302)
    gnnrun(f"predict {run} dataset.path=series.csv --out new.csv")
    assert text_table("new.csv")["id"].iloc[-1] == "301"
    edit("series.csv", lambda table: table.drop(index=299))
    gnnrun(f"predict {run} --out after-a-gap.csv")
    assert text_table("after-a-gap.csv")["id"].iloc[-1] == "301"


def meters(main="main", rows=900):
    rng, step = np.random.default_rng(0), np.arange(rows)
    fridge, oven = 150.0 * (step // 15 % 2), 900.0 * (step % 200 < 10)
    write("meter.csv", **{main: (fridge + oven + rng.normal(50, 3, rows)).round(1)}, oven=oven, fridge=fridge)


@pytest.mark.parametrize("main", ["Mains power", "meter"])
def test_disaggregation_reads_the_main_meter_alone_at_every_test_step(main):
    meters(main)
    edit("meter.csv", lambda table: table.assign(main_bedroom=table["oven"], total=table.index * 9.5))
    task = assemble(METER).task
    assert task.predictor.preprocessor.state.sensors == [main]
    assert (np.diff(task.data.windows.label_rows[task.parts.test]) == 1).all()


def test_an_unclear_main_meter_is_refused_until_it_is_named():
    write("meter.csv", a=np.arange(600) % 7, b=np.arange(600) % 8, fridge=np.arange(600) % 2 * 99.5)
    assert "task.meter=NAME" in refusal(METER)
    assert assemble(f"{METER} task.meter=B").task.predictor.preprocessor.state.sensors == ["b"]


def test_a_small_appliance_is_found():
    meters()
    metrics = trained(f"{METER} dataset.stride=1 epochs=25")[1]
    assert metrics["test/mae"] < 0.2 * metrics["baseline/mae"]
    assert "fridge is never on" in assemble(f"{METER} task.on_above=200").task.warnings()[0]


def test_directed_links_are_scored_and_proposed_by_direction(gnnrun):
    rng = np.random.default_rng(0)
    later = np.arange(4, 80).repeat(4)
    earlier = (rng.random(len(later)) * later).astype(int)
    write("nodes.csv", id=range(80), year=1940.5 + np.arange(80))
    write("edges.csv", source=later, target=earlier)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.directed=true task=link"
    run = gnnrun(f"{line} epochs=60").run
    write("pairs.csv", source=[70, 3], target=[3, 70])
    gnnrun(f"predict {run} --pairs pairs.csv --out scored.csv")
    forwards, backwards = pd.read_csv("scored.csv")["score"]
    assert forwards > 3 * backwards
    gnnrun(f"predict {run} --top 79 --out top.csv")
    assert len(pd.read_csv("top.csv")) == 80 * 79 - len(set(zip(later, earlier, strict=True)))


def test_a_company_does_not_work_at_a_person(gnnrun):
    rows = [(f"p{i}", "works_at", f"c{i % 10}") for i in range(100)]
    rows += [(f"p{i}", "reports_to", f"p{i % 10}") for i in range(10, 100)]
    pd.DataFrame(rows, columns=["head", "relation", "tail"]).to_csv("kg.csv", index=False)
    run = gnnrun("dataset=triples dataset.path=kg.csv layers=1 epochs=100").run
    write("turned.csv", head=[row[2] for row in rows], relation=[row[1] for row in rows], tail=[row[0] for row in rows])
    for name in ("kg", "turned"):
        gnnrun(f"predict {run} --pairs {name}.csv --out {name}-scores.csv")
    true, turned = (pd.read_csv(f"{name}-scores.csv") for name in ("kg", "turned"))
    assert turned["prediction"].mean() < 0.02 and (true["score"] > turned["score"]).mean() > 0.9


@pytest.mark.parametrize("form", ["types", "columns", "both ways", "a stray edge", "both ways and a stray edge"])
def test_users_are_offered_only_items(gnnrun, form):
    rng = np.random.default_rng(0)
    users, items = [f"u{n}" for n in rng.integers(30, size=200)], [f"i{n}" for n in rng.integers(20, size=200)]
    line = "dataset=csv dataset.edges=edges.csv task=link epochs=1"
    if form == "types":
        ids = sorted({*users, *items})
        write("nodes.csv", id=ids, kind=[name[0] for name in ids])
        line += " dataset.nodes=nodes.csv dataset.node_type=kind"
    if "stray" in form:
        users, items = [*users, "u1"], [*items, "u2"]
    if "both ways" in form:
        users, items = users + items, items + users
    write("edges.csv", source=users, target=items)
    run = gnnrun(line).run
    gnnrun(f"predict {run} --top 3 --out top.csv")
    for table in map(text_table, (Path("top.csv"), run / "predictions.csv")):
        alike = (table["source"].str[0] == table["target"].str[0]).sum()
        assert len(table) and alike <= 2 * ("stray" in form and "split" in table)
