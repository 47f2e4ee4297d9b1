"""`task=disaggregate`"""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, trained, write

METER = (
    "dataset=series dataset.path=meter.csv dataset.label=fridge dataset.label_type=number task=disaggregate "
    "model=gcn dataset.window=9 graph=markov"
)


def test_a_kettle_is_found_in_the_meter(gnnrun):
    done = gnnrun(f"{sample_files.meter()} epochs=8 task.batch_size=32")
    tested = pd.read_csv(done.run / "predictions.csv").query("split == 'test'")
    assert done.metrics["baseline/mae"] == pytest.approx(tested["label"].mean())
    assert done.metrics["test/mae"] < 0.2 * done.metrics["baseline/mae"]


def meters(main="main", rows=900):
    rng = np.random.default_rng(0)
    step = np.arange(rows)
    fridge = 150.0 * (step // 15 % 2)
    oven = 900.0 * (step % 200 < 10)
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
