"""What each kind of column becomes, against values from scikit-learn or worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import same
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import QuantileTransformer

from gnnrun.data.features.blocks import rows_at
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.columns.quantiles import fit_quantiles, normal_scores
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.formats.typed import read_frame
from gnnrun.tables.spelling import Spelling


def features_of(**columns):
    return TableFeatures(read_frame(pd.DataFrame(columns), "t", Spelling(finds_tags=True), may_be_empty=False))


def as_frame(features, state):
    return pd.DataFrame(features.transform(state).to_dense().numpy(), columns=state.names)


def fitted_on(num_rows, **columns):
    features = features_of(**columns)
    return as_frame(features, features.fit(np.arange(num_rows)))


def sentences(rng, count, vocabulary):
    return [" ".join(f"w{word}" for word in rng.integers(vocabulary, size=8)) for _ in range(count)]


def test_only_long_tails_get_quantiles():
    rng = np.random.default_rng(0)
    amount = rng.lognormal(0, 2, 2000)
    columns = {"amount": amount, "debt": -amount, "both": rng.standard_t(2, 2000), "normal": rng.normal(size=2000)}
    columns |= {"even": rng.random(2000), "rare": rng.random(2000) // 0.99, "few": rng.poisson(0.1, 2000)}
    features = features_of(**columns)
    state = features.fit(np.arange(2000))
    assert set(state.quantiles) == {"amount", "debt", "both"}

    expected = QuantileTransformer(output_distribution="normal").fit_transform(amount[:, None])[:, 0]
    inside = np.abs(expected) < 2.5
    assert as_frame(features, state)["amount: quantile"][inside].to_numpy() == pytest.approx(expected[inside], abs=0.04)


def test_equal_values_get_the_score_of_their_mean_rank():
    state = fit_quantiles(np.array([0, 0, 0, 0, 0, 1, 2, 4, 8, 100.0]))
    assert normal_scores(np.array([0, 1, 100.0]), state) == pytest.approx([-0.6745, 0.1257, 1.6449], abs=1e-4)


def test_a_trend_goes_on_beyond_the_training_values():
    amount = np.random.default_rng(0).lognormal(size=500)
    state = features_of(amount=amount).fit(np.arange(500))
    values = amount.max() * np.array([1, 1.5, 3])
    new = features_of(amount=values)
    x = as_frame(new, state)
    assert x["amount"].to_numpy() == pytest.approx((values - amount.mean()) / amount.std())
    assert x["amount: quantile"].tolist() == pytest.approx([3.0902] * 3, abs=1e-4)  # The rank 499.5 of 500.
    assert "extrapolates for 1 value far outside the range of training, in: amount." in new.notes(state)[-1]


@given(st.integers(0, 100), st.floats(1e-3, 1e3), st.floats(-1e3, 1e3))
def test_quantiles_keep_the_order_and_ignore_the_unit(seed, unit, offset):
    amount = np.random.default_rng(seed).lognormal(0, 2, 300).round(1)
    scores = fitted_on(200, amount=amount)["amount: quantile"].to_numpy()
    assert (np.diff(scores[np.argsort(amount)]) >= 0).all()
    assert fitted_on(200, amount=amount * unit + offset)["amount: quantile"].to_numpy() == pytest.approx(
        scores, abs=1e-4
    )


def test_a_column_with_blanks_in_training_gets_a_flag():
    x = fitted_on(4, a=[1, None, 3, 2, None], b=[1, 2, 3, 4, None], c=["x", "x", None, "y", "y"])
    assert x.columns.tolist() == ["a", "b", "c=x", "c=y", "a is blank", "c is blank"]
    assert x["a is blank"].tolist() == [0, 1, 0, 0, 1]
    assert x["c is blank"].tolist() == [0, 0, 1, 0, 0]
    assert x["a"][1] == 0


def test_dates_give_the_cycles_that_they_go_through():
    x = fitted_on(
        4,
        at=["2024-01-01 06:00", "2024-07-02 12:00", "2025-01-01 00:00", None],
        day=["2024-01-01", "2024-01-03", "2024-01-09", "2024-01-20"],
        monday=["2024-01-01", "2024-01-08", "2024-01-15", "2024-01-22"],
    )
    cycles = [name.removesuffix(" (sin)") for name in x if name.endswith("(sin)")]
    assert cycles == ["at: time of day", "at: day of week", "at: time of year", "day: day of week"]
    assert x["at: time of day (sin)"].tolist() == pytest.approx([1, 0, 0, 0], abs=1e-6)
    assert x["at: time of day (cos)"].tolist() == pytest.approx([0, -1, 1, 0], abs=1e-6)
    assert x["at: time of year (cos)"].tolist() == pytest.approx([1, -1, 1, 0], abs=1e-6)
    assert x["day: day of week (sin)"].tolist() == pytest.approx(np.sin(2 * np.pi * np.array([0, 2, 1, 5]) / 7))


def test_tags_are_those_of_the_training_rows():
    x = fitted_on(4, t=["red|blue", "Blue|blue", "", "green|red", "pink|RED"])
    assert x.to_dict("list") == {
        "t=blue": [1, 1, 0, 0, 0],
        "t=green": [0, 0, 0, 1, 0],
        "t=red": [1, 0, 0, 1, 1],
        "t is blank": [0, 0, 1, 0, 0],
    }


def test_text_is_scikit_learns_tf_idf_and_stays_sparse():
    text = sentences(np.random.default_rng(0), 400, vocabulary=600)
    features = features_of(review=text)
    state = features.fit(np.arange(300))
    vectorizer = TfidfVectorizer(min_df=2, sublinear_tf=True).fit(text[:300])
    assert state.names == [f'"{word}" in review' for word in vectorizer.get_feature_names_out()]
    x = features.transform(state)
    assert x.is_sparse
    np.testing.assert_allclose(x.to_dense(), vectorizer.transform(text).toarray(), atol=1e-6)


def test_many_categories_stay_sparse_beside_a_number():
    rng = np.random.default_rng(0)
    columns = {name: [f"v{value}" for value in rng.integers(100, size=1500)] for name in "abc"}
    features = features_of(**columns, n=rng.normal(size=1500))
    x = features.transform(features.fit(np.arange(1500)))
    assert (x.shape, len(x.values())) == ((1500, 301), 1500 * 4)


def test_the_other_rows_change_nothing_that_is_fitted():
    def columns(rng, count):
        amount = np.where(rng.random(count) < 0.1, np.nan, rng.lognormal(0, 2, count))
        at = pd.to_datetime(rng.integers(10**9, size=count), unit="s")
        tags = [text.replace(" ", "|") for text in sentences(rng, count, 200)]
        return pd.DataFrame({"amount": amount, "at": at, "tags": tags, "text": sentences(rng, count, 300)})

    train = columns(np.random.default_rng(0), 100)
    tables = [pd.concat([train, columns(np.random.default_rng(seed), 50)], ignore_index=True) for seed in (1, 2)]
    assert same(*(features_of(**table).fit(np.arange(100)) for table in tables))


@given(st.lists(st.integers(0, 5), max_size=8))
def test_rows_of_a_sparse_tensor_are_those_of_the_dense_one(rows):
    dense = torch.tensor([[0, 0, 0], [1, 0, 2], [0, 3, 0], [0, 0, 0], [4, 5, 6], [0, 0, 0.0]])
    index = torch.tensor(rows, dtype=torch.long)
    assert torch.equal(rows_at(dense.to_sparse(), index).to_dense(), dense[index])


@pytest.mark.parametrize(("step", "has_weekday"), [("MS", False), ("ME", False), ("30D", True)])
def test_dates_that_stand_for_months_have_no_day_of_the_week(step, has_weekday):
    x = fitted_on(40, when=pd.date_range("2020-01-01", periods=40, freq=step).strftime("%Y-%m-%d"))
    assert "when: time of year (sin)" in x
    assert ("when: day of week (sin)" in x) == has_weekday


def test_thousands_that_could_be_lists_of_ids_get_a_note_and_others_do_not():
    features = features_of(ids=["124,108", "108,119,114", "109"] * 4, price=["124,008", "1,119,114", "109"] * 4)
    state = features.fit(np.arange(12))
    features = replace(features, kinds=judge_columns(features.table, ["ids", "price"], are_named=False))
    assert list(state.numeric) == ["ids", "price"]
    [note] = [note for note in features.notes(state) if "dataset.tags" in note]
    assert note.endswith("add dataset.tags=ids.")
