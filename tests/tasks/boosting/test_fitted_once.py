"""When boosting is fitted, and when it is not."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import Timeout
from helpers import ROOT, TINY, result_of
from known_graphs import noise_graph

from gnnrun.store.kept_outputs import KeptOutputs
from gnnrun.tasks.boosting.labels import LabelRival

pytestmark = pytest.mark.usefixtures("with_boosting", "without_plots")


@pytest.fixture
def fits(monkeypatch):
    """For each fit in this process, whether it had the graph."""
    made = []
    fit = LabelRival.fit

    def counted_fit(self, columns, with_graph):
        made.append(with_graph)
        return fit(self, columns, with_graph)

    monkeypatch.setattr(LabelRival, "fit", counted_fit)
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])
    return made


def of_boosting(run):
    return {key: value for key, value in result_of(run)["metrics"].items() if key.startswith("boosting")}


def test_each_split_is_fitted_once_however_the_sweep_grows(gnnrun, fits):
    done = gnnrun(f"{noise_graph(size=150)} epochs=2 model=gcn,mlp seed=0,1")
    assert fits == [False, True] * 2
    more = gnnrun(f"resume {done.sweep} model=sage")
    assert len(fits) == 4
    assert [of_boosting(run) for run in more.runs] == [of_boosting(run) for run in done.runs[:2]]


def test_other_graphs_share_the_features_alone_and_other_features_share_nothing(gnnrun, fits):
    line = f"{noise_graph(size=150)} epochs=2"
    gnnrun(f"{line} graph=knn graph.k=2,3")
    assert fits == [False, True, True]
    gnnrun(f"{line} dataset.ignore=x2")
    assert fits[3:] == [False, True]


def test_a_kept_file_that_is_damaged_is_made_again_to_the_same_result(gnnrun, fits):
    line = f"{noise_graph(size=150)} epochs=2"
    first = gnnrun(line)
    for path in Path("outputs/references").glob("*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert of_boosting(gnnrun(line).run) == of_boosting(first.run)
    assert len(fits) == 4


def test_a_search_fits_it_for_its_winner_only_and_a_check_or_a_refit_not_at_all(gnnrun, fits):
    line = f"{noise_graph(size=150)} epochs=2"
    gnnrun(f"check {line}")
    assert not fits
    done = gnnrun(f"tune {line} lr=0.01,0.02 split.train=0.5 refit=true")
    assert fits == [False, True]
    assert all(of_boosting(run) for run in done.runs)


def test_named_data_has_it_only_on_request_and_it_changes_nothing_of_the_model(gnnrun, fits):
    plain = gnnrun(f"{TINY} epochs=5")
    assert not gnnrun(f"{noise_graph(size=150)} epochs=2 task.reference=none").result["score"]["references"]
    assert not fits
    asked = gnnrun(f"{TINY} epochs=5 task.reference=boosting")
    assert of_boosting(asked.run) and not of_boosting(plain.run)
    assert (asked.run / "predictions.csv").read_text() == (plain.run / "predictions.csv").read_text()


def test_a_run_of_the_release_is_extended_without_it_and_is_the_same_setting_as_one_that_has_it(gnnrun, fits):
    with tarfile.open(ROOT / "tests/format1/outputs.tar.xz") as archive:
        index = json.load(archive.extractfile("index.json"))
        run = index["runs"]["node"]["folder"]
        wanted = [member for member in archive if member.name.startswith(("data/network", run))]
        archive.extractall(members=wanted, filter="data")
    for path in Path("outputs").rglob("*.json"):
        path.write_text(path.read_text().replace(index["home"], str(Path.cwd())))

    assert not of_boosting(gnnrun(f"resume {run} seed=1").run)
    assert not fits
    asked = gnnrun(f"resume {run} seed=2 task.reference=boosting")
    assert of_boosting(asked.run)
    assert pd.read_csv(asked.sweep / "summary.csv")["runs"].tolist() == [3]


def test_what_another_worker_is_fitting_is_not_fitted_again():
    kept = KeptOutputs.at(Path.cwd(), "key")

    def fit_while_another_asks():
        with pytest.raises(Timeout):
            KeptOutputs(kept.path).get(lambda: pytest.fail("fitted twice"), wait=False)
        return {"test": np.arange(3)}

    kept.get(fit_while_another_asks)
    assert kept.get(lambda: pytest.fail("fitted twice"))["test"].tolist() == [0, 1, 2]
