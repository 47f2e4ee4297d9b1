"""What must hold for every reader and every task."""

import numpy as np
import pandas as pd
import pytest
from helpers import CONFIGS, assemble, same, trained
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from properties.examples import MAKERS, case_id, cases, example, readers, with_task

from gnnrun.tasks.objectives.metrics import LOWER_IS_BETTER

every_case = pytest.mark.parametrize(("maker", "task"), cases(), ids=case_id)
seeds = given(seed=st.integers(0, 1000))
twice = settings(max_examples=2, suppress_health_check=[HealthCheck.function_scoped_fixture])


def scores(data, task, epochs=3):
    experiment, metrics = trained(f"{with_task(data.write(), task)} epochs={epochs}")
    return experiment, {name: value for name, value in metrics.items() if name.startswith(("test/", "val/"))}


def test_every_reader_has_an_example_and_every_task_has_data():
    assert readers() == {example(maker).line.split()[0].removeprefix("dataset=") for maker in MAKERS}
    # test_no_future.py has the tasks in time.
    assert {task for task in CONFIGS.choices("task") if not task.endswith("_in_time")} == {task for _, task in cases()}


def chance(name, task, metrics):
    """The score of a guess, which may know how common each class is."""
    if name in ("roc_auc", "nmi"):
        return {"roc_auc": 0.5, "nmi": 0}[name]
    if name == "recall_at_20":
        return metrics[f"popularity/{name}"]
    if name == "mrr":
        return np.mean(1 / np.arange(1, task.graph.num_nodes + 1))
    return metrics[f"baseline/{name}"] if name != "average_precision" or task.predictor.objective is not None else 0.5


@every_case
def test_no_signal_gives_no_score(maker, task):
    experiment, metrics = trained(f"{with_task(example(maker, size=600).write(), task)} epochs=25")
    name = experiment.task.scoring.shown[0]
    score = metrics[f"test/{name}"]
    guess = chance(name, experiment.task, metrics)
    if name in LOWER_IS_BETTER:
        assert score > 0.95 * guess
    else:
        assert score < guess + {"mrr": 0.03, "nmi": 0.06}.get(name, 0.12)


def shuffle(data, rng):
    for name, table in data.tables.items():
        if not name.endswith(".npz"):  # There a row's place is its id.
            data.tables[name] = table.iloc[rng.permutation(len(table)), rng.permutation(len(table.columns))]


def rename(data, rng):
    """Ids keep their order, which decides the random draw that each item gets, as the seed does. Classes do not."""
    for name, columns in data.ids.items():
        table = data.tables[name]
        data.tables[name] = table.assign(**{column: "Ω " + table[column].astype(str) for column in columns})
    if data.label is not None:
        name, column = data.label
        data.tables[name] = data.tables[name].replace({column: {"apple": "zebra", "pear": "mole", "quince": "ant"}})


def change_units(data, rng):
    for name, columns in data.measures.items():
        for column in columns:
            data.tables[name][column] = data.tables[name][column] * 128 + 1_000_000


@every_case
@twice
@seeds
def test_order_names_and_units_change_no_score(maker, task, seed):
    before = scores(example(maker, seed), task)[1]
    data = example(maker, seed)
    rng = np.random.default_rng(seed)
    if task == "forecast":  # A forecast's errors are in the data's units.
        data.tables["series.csv"]["x0"] += 1_000_000
    else:
        change_units(data, rng)
    rename(data, rng)
    shuffle(data, rng)
    assert scores(data, task)[1] == pytest.approx(before, rel=1e-3, abs=1e-4, nan_ok=True)


@twice
@seeds
def test_with_a_given_split_and_no_dropout_ids_may_even_change_their_order(seed):
    data = example(MAKERS[0], seed).with_split()
    data.line += " dropout=0"
    before = scores(data, "node", epochs=10)[1]
    ids = data.tables["nodes.csv"]["id"]
    other = dict(zip(ids, np.random.default_rng(seed).permutation(ids), strict=True))
    for name, columns in data.ids.items():
        data.tables[name][columns] = data.tables[name][columns].map(other.get)
    assert scores(data, "node", epochs=10)[1] == pytest.approx(before)


@pytest.mark.parametrize(("maker", "task"), [case for case in cases() if example(case[0]).split], ids=case_id)
@twice
@seeds
def test_the_labels_of_the_test_part_steer_nothing(maker, task, seed):
    data = example(maker, seed).with_split()
    before, scored = scores(data, task)
    name, column = data.label
    table = data.tables[name]
    tested = table["split"] == "test"
    if pd.api.types.is_numeric_dtype(table[column]):
        table.loc[tested, column] = 2 * table[column] + 3
    else:  # Even a class that no other part has.
        table.loc[tested, column] = table[column].map({"apple": "pear", "pear": "aardvark", "quince": "apple"})
    after, scored_again = scores(data, task)
    assert same(before.modules.state_dict(), after.modules.state_dict())
    assert (before.task.scoring.score, before.task.scoring.shown) == (
        after.task.scoring.score,
        after.task.scoring.shown,
    )
    validation = {key: value for key, value in scored.items() if key.startswith("val/")}
    assert {key: scored_again[key] for key in validation} == pytest.approx(validation, nan_ok=True)


@pytest.mark.parametrize("maker", MAKERS, ids=case_id)
def test_every_column_is_used_or_named(gnnrun, maker):
    """A column that `check` does not name must change what the model is given."""
    task = next(task for known, task in cases() if known is maker)
    data = example(maker)
    clean = assemble(with_task(data.write(), task)).task.inputs.record.fingerprint
    rng = np.random.default_rng(0)
    for name, table in data.tables.items():
        if not name.endswith(".npz"):
            stem = name.removesuffix(".csv")
            table[f"{stem}remark"] = [f"remark {row}" for row in range(len(table))]
            table[f"{stem}number"] = rng.random(len(table)).round(3) + 1
    shown = gnnrun(f"check {with_task(data.write(), task)}").out
    changed = assemble(with_task(data.line, task)).task.inputs.record.fingerprint != clean
    for name in (name.removesuffix(".csv") for name in data.tables if name.endswith(".csv")):
        assert f"{name}remark" in shown
        assert f"{name}number" in shown or changed


@pytest.mark.parametrize("maker", MAKERS, ids=case_id)
def test_every_row_is_counted(gnnrun, maker):
    """The count of each table's rows is printed, or is that of the items plus that of the repeats merged."""
    data = example(maker)
    task = next(task for known, task in cases() if known is maker)
    shown = gnnrun(f"check {with_task(data.write(), task)}").out
    counts = {int(word.replace(",", "")) for word in shown.split() if word.replace(",", "").isdecimal()}
    for table in data.tables.values():
        assert any(len(table) - count in counts | {0} for count in counts)
