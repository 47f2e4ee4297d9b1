"""MLflow's URIs, where a command wants a run."""

import pandas as pd
import pytest
from helpers import TINY, mlflow_runs, result_of

pytestmark = pytest.mark.usefixtures("without_plots")


def uris(query=""):
    client, (first, *_) = mlflow_runs()
    runs = client.search_runs([first.info.experiment_id], query)
    return [f"runs:/{run.info.run_id}" for run in runs]


def test_report_pools_runs_by_their_ids(gnnrun):
    runs = gnnrun(f"{TINY} epochs=2 seed=0,1").runs
    gnnrun("report --out table.csv", *uris())
    mean = sum(result_of(run)["metrics"]["test/accuracy"] for run in runs) / 2
    assert pd.read_csv("table.csv")["test/accuracy"].tolist() == pytest.approx([mean])


def test_what_keeps_no_run_is_refused_with_the_way_to_one(gnnrun):
    winner, _ = gnnrun(f"tune {TINY} epochs=2 lr=0.1,0.01 reruns=2").runs
    for uri in uris("tags.`gnnrun.search` LIKE '%'"):
        assert "its winner" in gnnrun(f"predict {uri} --out a.csv", status=2).err
    assert "mlflow.pyfunc.load_model" in gnnrun("predict models:/mine/1 --out a.csv", status=2).err
    gnnrun(f"export {winner} --out model")
    assert "gnnrun.load" in gnnrun("predict model --out a.csv", status=2).err
