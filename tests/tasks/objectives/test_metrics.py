"""Scores, against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from gnnrun.tasks.objectives import metrics


@given(st.integers(0, 999))
def test_metrics_equal_scikit_learns(seed):
    truth, said = np.random.default_rng(seed).integers(4, size=(2, 40))
    assert metrics.macro_f1(truth, said) == pytest.approx(reference.f1_score(truth, said, average="macro"))
    assert metrics.roc_auc(truth > 1, said) == pytest.approx(reference.roc_auc_score(truth > 1, said))
    assert metrics.average_precision(truth > 1, said) == pytest.approx(
        reference.average_precision_score(truth > 1, said)
    )
