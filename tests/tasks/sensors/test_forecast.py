"""`task=forecast`"""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, text_table, trained, write

FORECAST = "dataset=series dataset.path=series.csv task=forecast task.horizon=2 dataset.window=6 model=sage hidden=16"


def test_a_forecast_is_scored_in_the_datas_units_and_runs_past_the_end(gnnrun):
    done = gnnrun(f"{sample_files.series()} task=forecast task.horizon=2 model=sage epochs=8")
    table = pd.read_csv(done.run / "predictions.csv")
    source = pd.read_csv("series.csv", index_col="time")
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


def test_a_sensor_that_has_had_no_reading_is_not_scored():
    step = np.arange(300)
    late = np.where(step % 60 < 20, np.nan, 1000.0 * (step // 60) + step)
    late[30] = np.nan
    write("series.csv", time=step, subject=step // 60, a=step + 0.5, b=late)
    experiment = assemble(FORECAST)
    assert experiment.task.baselines()["baseline/mae"] == pytest.approx(1.5)
    assert any("no reading yet to forecast from, 3 of them in the test part" in note for note in experiment.notes)
    assert "Filled 1 blank reading with the sensor's last reading." in experiment.notes
    assert any(note.startswith("Filled 100 blank readings with the sensor's training") for note in experiment.notes)
    assert assemble(f"{FORECAST} task.fill=mean").task.baselines()["baseline/mae"] > 10


def test_a_channel_may_be_named(gnnrun, without_plots):
    line = f"{sample_files.series()} task=forecast task.horizon=2 model=sage"
    assert "Choose from: x, y" in refusal(f"{line} task.channel=pressure")
    run = gnnrun(f"{line} task.channel=y epochs=1").run
    gnnrun(f"predict {run} dataset.path=series.csv --out new.csv")
    assert pd.read_csv("new.csv")["label_1"].dropna().isin(pd.read_csv("series.csv").filter(like="_y").stack()).all()
    gnnrun(f"probe {run} equivariance")
