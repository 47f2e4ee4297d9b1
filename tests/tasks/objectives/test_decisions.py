"""Calibration and thresholds, on arrays."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from gnnrun.data.flagging import precision_at
from gnnrun.data.records import Labels, Parts
from gnnrun.tasks.objectives.decisions.calibration import Calibration, probabilities
from gnnrun.tasks.objectives.decisions.thresholds import best_threshold
from gnnrun.tasks.objectives.kinds import fit_labels, objective_for

SCORES = {
    "f1": metrics.f1_score,
    "accuracy": metrics.accuracy_score,
    "macro_f1": lambda truth, flagged: metrics.f1_score(truth, flagged, average="macro"),
}
seeds = st.integers(0, 1000)


def calibrated(logits, is_positive):
    return probabilities(Calibration.fit(logits, is_positive).apply(logits))


def test_with_many_positives_calibration_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, 20_000)
    is_positive = rng.random(len(logits)) < expit(0.4 * logits - 3)
    expected = LogisticRegression(C=1e9, tol=1e-9).fit(logits[:, None], is_positive)
    found = Calibration.fit(logits, is_positive)
    assert (found.slope, found.bias) == pytest.approx((expected.coef_.item(), expected.intercept_.item()), rel=0.01)


@given(seed=seeds, num_positives=st.integers(1, 4), shift=st.sampled_from([-50, 0, 50]), scale=st.integers(-3, 3))
def test_few_positives_keep_the_ranking_and_the_base_rate(seed, num_positives, shift, scale):
    """They may lie below all negatives, among them or above them."""
    is_positive = np.arange(200) < num_positives
    logits = ((np.random.default_rng(seed).normal(size=200) + shift * is_positive) * 10.0**scale).astype(np.float32)
    chances = calibrated(logits, is_positive)
    assert ((chances > 0) & (chances < 1)).all()
    assert (np.sign(np.diff(chances[logits.argsort()])) == np.sign(np.diff(np.sort(logits)))).all()
    assert chances.sum() == pytest.approx(num_positives, abs=1)


def test_a_model_that_says_the_same_of_everything_gets_the_base_rate():
    assert calibrated(np.full(1000, 7.0), np.arange(1000) < 100) == pytest.approx(0.1, abs=0.001)


@given(seed=seeds, metric=st.sampled_from(list(SCORES)))
def test_no_threshold_does_better_than_the_chosen_one(seed, metric):
    rng = np.random.default_rng(seed)
    chances = rng.integers(1, 12, 40) / 13  # With ties.
    is_positive = np.append(rng.random(38) < chances[:38] / 2, [True, False])
    best = max(SCORES[metric](is_positive, chances >= threshold) for threshold in [*np.unique(chances), 1])
    chosen = best_threshold(metric, is_positive, chances)
    assert SCORES[metric](is_positive, chances >= chosen) == pytest.approx(best)
    assert chosen not in chances


def test_the_threshold_is_a_round_number_between_two_items():
    assert best_threshold("f1", np.array([True, True, False]), np.array([0.9, 0.31234, 0.12345])) == 0.22


def test_items_that_tie_for_the_last_places_count_by_their_share():
    is_positive = np.array([True, False, True, False, False, True])
    scores = np.array([9, 5, 5, 5, 5, 1])
    found = precision_at(np.array([1, 3, 5, 6, 7]), is_positive, scores)
    assert found == pytest.approx([1, (1 + 2 / 4) / 3, 2 / 5, 3 / 6, np.nan], nan_ok=True)


@pytest.mark.parametrize("are_flags", [False, True])
def test_the_probabilities_of_a_very_sure_model_rank_as_its_scores_do(are_flags):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=(500, 2))
    output = torch.tensor(300 * (y + rng.normal(size=y.shape)), dtype=torch.float32)
    labels = Labels.of(y if are_flags else y[:, 1])
    parts = Parts(np.arange(400), np.arange(400, 500), np.arange(0))
    objective = objective_for(fit_labels(labels, parts, len, "auto", "none", None), torch.device("cpu"))
    columns = objective.columns(output, labels)
    if are_flags:
        chances = np.column_stack([columns["prediction_label_0"], columns["prediction_label_1"]])
    else:
        chances = columns["p_1"]
        assert chances == pytest.approx(output.softmax(1)[:, 1].numpy(), abs=2e-7)
    reported = objective.measure("average_precision", output.numpy(), labels.values)
    assert metrics.average_precision_score(labels.values, chances) == pytest.approx(reported, abs=1e-12)
