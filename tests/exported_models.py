"""What the tests of `gnnrun export` share."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest

from gnnrun.tracking.stores.settings import using_mlflow


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    """MLflow puts each model's code on the path for good."""
    monkeypatch.setattr(sys, "path", list(sys.path))


def load_model(uri="model"):
    with using_mlflow():
        from mlflow import pyfunc

        return pyfunc.load_model(str(uri), suppress_warnings=True)


def invoke(model, body, content_type="application/json"):
    """What MLflow's server does with a request, without the server."""
    from mlflow.pyfunc.scoring_server import invocations

    content = json.dumps(body) if isinstance(body, dict) else body
    return table_of(invocations(content, content_type, model, model.metadata.get_input_schema()).response)


def table_of(response):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return pd.DataFrame(json.loads(response, parse_constant=refuse)["predictions"])


def predicted(gnnrun, run, *arguments):
    gnnrun(f"predict {run} --trust --force --out expected.parquet", *arguments)
    return pd.read_parquet("expected.parquet")


def assert_same(found, expected):
    """A served model's blanks are None."""
    assert found.columns.tolist() == expected.columns.tolist()
    pd.testing.assert_frame_equal(found.astype(expected.dtypes), expected, atol=1e-6)


def own_files(model):
    """Those that are not the copy of gnnrun."""
    return [path for path in Path(model).rglob("*") if path.is_file() and "gnnrun" not in path.relative_to(model).parts]
