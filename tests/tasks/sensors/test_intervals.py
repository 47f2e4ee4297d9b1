"""The interval around a forecast."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import assemble, refusal, write

from gnnrun import load
from gnnrun.tasks.objectives.interval import Forecasts, Interval

FORECAST = "dataset=series dataset.path=series.csv task=forecast task.horizon=2 dataset.window=6 model=sage hidden=8"
BOUNDS = ["lower_1", "upper_1", "lower_2", "upper_2"]


def random_walks(rows=2000, test_noise=1.0):
    """Steps have deviation 1 for `a` and 100 for `b`. The test part is the last fifth."""
    steps = np.random.default_rng(0).normal(size=(2, rows))
    steps[:, rows * 4 // 5 :] *= test_noise
    a, b = steps.cumsum(1).round(3)
    write("series.csv", time=np.arange(rows), a=a, b=100 * b)


def test_an_interval_covers_its_level_and_on_a_random_walk_is_a_quantile_of_its_steps(gnnrun):
    random_walks()
    done = gnnrun(f"{FORECAST} epochs=1 dataset.stride=1 task.interval=0.8 task.reference=none")
    table = pd.read_csv(done.run / "predictions.csv")
    test = table.query("split == 'test'")
    assert "coverage" in done.out
    walks = pd.read_csv("series.csv")[["a", "b"]] / [1, 100]
    for step in (1, 2):
        lower, upper = test[f"lower_{step}"], test[f"upper_{step}"]
        covered = test[f"label_{step}"].between(lower, upper).mean()
        assert done.metrics[f"test/coverage/step_{step}"] == pytest.approx(covered)
        assert done.metrics[f"test/interval_width/step_{step}"] == pytest.approx((upper - lower).mean(), rel=1e-4)
        assert done.metrics[f"val/coverage/step_{step}"] == pytest.approx(0.8, abs=0.01)
        moves = walks.diff(step).abs().to_numpy()
        bound = np.quantile(moves[1446:1600], 0.8)  # The rows that validation forecasts.
        assert covered == pytest.approx((moves[1606:] <= bound).mean(), abs=0.03)
        widths = (upper - lower).groupby(test["sensor"]).mean()
        assert widths.tolist() == pytest.approx([2 * bound, 200 * bound], rel=0.1)

    gnnrun(f"predict {done.run} dataset.path=series.csv --out new.csv")
    latest = table[BOUNDS].tail(2).to_numpy()
    assert pd.read_csv("new.csv")[BOUNDS].tail(2).to_numpy() == pytest.approx(latest, rel=1e-5)
    loaded = load(done.run).predict(pd.read_csv("series.csv").tail(6))
    assert loaded[BOUNDS].to_numpy() == pytest.approx(latest, rel=1e-5)


def test_a_refit_keeps_the_interval_and_the_test_part_has_no_say_in_it(gnnrun, without_plots):
    def saved_interval(done):
        return torch.load(done.run / "preprocessing.pt")["fitted"]["objective"]["interval"]

    line = f"{FORECAST} epochs=1 task.reference=none"
    random_walks(600)
    plain = gnnrun(line)
    random_walks(600, test_noise=5)
    refitted = gnnrun(f"{line} refit=true")
    torch.testing.assert_close(saved_interval(refitted), saved_interval(plain))
    assert any("keeps the first fit's interval" in note for note in refitted.result["notes"])


def test_the_bound_is_the_conformal_rank_and_blanks_do_not_count():
    """Of the errors 1 to 19, the ⌈20 · 0.9⌉ = 18th. The second step has no reading at all."""
    truth = np.full((25, 1, 2), np.nan)
    truth[:19, 0, 0] = np.arange(1, 20)
    forecasts = Forecasts(np.zeros_like(truth), np.zeros((25, 1)), np.zeros((25, 1)))
    interval = Interval.fit(forecasts, truth, np.array([5.0]), 0.9)
    assert interval.half_widths(forecasts)[0, 0] == pytest.approx([18, np.nan], nan_ok=True)
    scores = interval.scores(forecasts, truth)
    assert (scores["coverage"], scores["interval_width"]) == pytest.approx((18 / 19, 36))


def test_a_sensor_that_never_moves_has_no_say_and_blanks_widen_an_interval():
    truth = np.zeros((19, 9, 1))
    truth[:, 0, 0] = np.arange(1, 20)
    forecasts = Forecasts(np.zeros_like(truth), np.zeros((19, 9)), np.zeros((19, 9)))
    interval = Interval.fit(forecasts, truth, np.ones(9), 0.9)
    forecasts.staleness[:3, 0] = [0, 3, np.nan]
    assert interval.half_widths(forecasts)[:3, 0, 0] == pytest.approx([18, 36, np.nan], nan_ok=True)


def test_an_interval_is_wider_after_a_rough_window():
    roughness = np.tile([[1.0], [4.0]], (50, 1))
    forecasts = Forecasts(np.zeros((100, 1, 1)), roughness, np.zeros((100, 1)))
    interval = Interval.fit(forecasts, 1 + 2 * roughness[:, :, None], np.ones(1), 0.9)
    assert interval.half_widths(forecasts)[:2].ravel() == pytest.approx([3, 9])


def test_a_level_that_cannot_be_set_is_refused_or_warned_of():
    random_walks(300)
    assert "task.interval" in refusal(f"{FORECAST} task.interval=90")
    assert not assemble(f"{FORECAST} task.interval=0.9").warnings
    (warning,) = assemble(f"{FORECAST} task.interval=0.99").warnings
    assert "only 10 readings" in warning  # Five windows of two sensors.
