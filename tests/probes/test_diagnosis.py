"""The rule of docs/over-smoothing.md, on measurements that are made up to meet each of its rows."""

import math
from dataclasses import replace

import pytest

from gnnrun.probes.depth.advice import Settings, against_depth, against_overfitting, against_underfitting
from gnnrun.probes.depth.diagnosis import Fit, diagnose
from gnnrun.probes.depth.geometry import EmbeddingMeasures
from gnnrun.probes.depth.layers import Depth, Layer

SETTINGS = Settings(lr=0.01, weight_decay=5e-4, epochs=100, layers=8, skip="none", feature_norm="none", dropout=0.0)


def layer(number, mad=1.0, zero_rows=0.0, activation_norm=1.0, gradient_norm=1.0):
    measures = EmbeddingMeasures(mad=mad, zero_rows=zero_rows, activation_norm=activation_norm)
    return Layer(number, measures, gradient_norm)


def fit(train, val, final_mad=0.0):
    """Each score is its own skill, and training peaks at the best epoch, which is the last."""
    return Fit(
        metric="accuracy",
        train=train,
        val=val,
        peak=train,
        train_skill=train,
        val_skill=val,
        peak_skill=train,
        epochs=100,
        best_epoch=100,
        final_mad=final_mad,
    )


@pytest.mark.parametrize(
    ("last", "scores", "verdict", "evidence"),
    [
        (layer(2), fit(0.9, 0.8), "healthy", "train accuracy 0.90, validation 0.80, MAD 1.00"),
        (layer(2, mad=0.01), fit(0.9, 0.8), "healthy", "does not rely on them"),
        (layer(2), fit(0.9, 0.4), "overfitted", "reached 0.90, and validation only 0.40"),
        (layer(2), fit(0.55, 0.5), "unclear", "neither a good fit nor a clear failure"),
        (layer(2, mad=0.01), fit(0.3, 0.3), "over-smoothed", "all nodes end up alike"),
        (layer(2, mad=0.01), fit(0.3, 0.3, final_mad=0.4), "unclear", "no layer collapsed or lost its gradient"),
        (layer(2, mad=0.01, zero_rows=0.9), fit(0.3, 0.3), "failed to train", "90% of the rows are zero at layer 2"),
        (layer(2, activation_norm=1e-3), fit(0.3, 0.3), "failed to train", "1e-03 times the first's"),
        (
            layer(2, mad=0.01, activation_norm=1e-3),
            fit(0.3, 0.3),
            "over-smoothed and failed to train",
            "alike (MAD 0.010, and 0.010 before training); train accuracy never beat 0.30; before training, the last",
        ),
        (layer(2, gradient_norm=1e3), fit(0.3, 0.3), "failed to train", "the gradient at layer 1 is 1e-03"),
        (layer(2), fit(0.05, 0.05), "failed to train", "hardly better than a constant"),
    ],
)
def test_each_verdict_gives_its_evidence(last, scores, verdict, evidence):
    layers = [layer(1), last]
    finding = diagnose(Depth(untrained=layers, trained=layers), scores, SETTINGS)
    assert finding.verdict == verdict
    assert evidence in finding.evidence


def test_a_collapse_that_only_follows_from_failed_training_is_named_as_such():
    untrained = [layer(1), layer(2, mad=0.3, gradient_norm=1e3)]
    finding = diagnose(Depth(untrained, trained=[layer(1), layer(2, mad=0.0)]), fit(0.1, 0.1), SETTINGS)
    assert finding.verdict == "failed to train"
    assert finding.evidence.endswith("so all nodes end up alike (MAD 0.000, and 0.300 before training)")


def test_nothing_is_claimed_of_a_gradient_that_was_not_measured():
    layers = [layer(1), layer(2, gradient_norm=math.nan)]
    assert diagnose(Depth(layers, layers), fit(0.3, 0.3), SETTINGS).evidence.endswith("no layer collapsed")


def test_advice_names_only_options_that_the_model_takes():
    assert against_depth(SETTINGS) == "skip=concat"
    assert against_depth(replace(SETTINGS, skip=None)) == "feature_norm=batch"
    assert against_depth(replace(SETTINGS, skip=None, feature_norm=None)) == "layers=4"
    assert against_depth(replace(SETTINGS, layers=None)) == "epochs=300"
    assert against_overfitting(SETTINGS) == "dropout=0.5"
    assert against_overfitting(replace(SETTINGS, dropout=None, weight_decay=0)) == "weight_decay=5e-4"
    assert against_overfitting(replace(SETTINGS, dropout=0.5)) == ""


def test_more_epochs_are_not_advised_once_training_has_levelled_off():
    assert against_underfitting(replace(SETTINGS, has_levelled_off=True)) == ""
    assert against_underfitting(replace(SETTINGS, lr=1.0, has_levelled_off=True)) == "lr=0.01"
    layers = [layer(1), layer(2)]
    stopped = replace(fit(0.0, 0.0), stopped_early=True)
    assert diagnose(Depth(layers, layers), stopped, SETTINGS)[::2] == ("failed to train", "")
