import gc
import os
import shlex
import sys
from pathlib import Path

import pytest
import torch
from helpers import Outcome
from hypothesis import settings
from matplotlib.figure import Figure
from matplotlib.image import imsave

from gnnrun.cli.main import main
from gnnrun.tracking.stores.settings import DEFAULT_VARIABLES, PRIVACY_VARIABLES

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
REAL_DATA = os.environ.get("GNNRUN_DATA")


@pytest.fixture(scope="session", autouse=True)
def own_cache_and_one_core(tmp_path_factory):
    """No test writes in the user's cache. `jobs=auto` starts no workers, which would miss what a test has patched."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GNNRUN_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """What earlier tests imported stays, so the garbage collector need not go over it again and again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test works in an empty folder, with an empty data folder and no tracking server."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GNNRUN_DATA", str(tmp_path / "no-data"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        monkeypatch.delenv(name)
    for name, value in (DEFAULT_VARIABLES | PRIVACY_VARIABLES).items():  # For tests that use MLflow themselves.
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "path", list(sys.path))  # MLflow puts a loaded model's code on the path for good.
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def without_boosting(request, monkeypatch):
    """Hundreds of tests run on their own files, and few are about what those are compared with.

    A test gets boosting by `task.reference=boosting`, or has the real default with the fixture `with_boosting`.
    """
    if "with_boosting" not in request.fixturenames:
        monkeypatch.setattr("gnnrun.tasks.boosting.rival.is_the_default", lambda inputs: False)


@pytest.fixture
def with_boosting():
    """See `without_boosting`."""


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    from gnnrun.tracking.mirror import Tracker

    folder = tmp_path_factory.mktemp("store")
    Tracker(folder, print).connect()
    return (folder / "mlflow.db").read_bytes()


@pytest.fixture
def gnnrun(capsys, empty_store):
    """Runs the real command line in this process. Making a store takes MLflow a second, so an empty one is copied."""
    Path("outputs").mkdir()
    Path("outputs/mlflow.db").write_bytes(empty_store)

    def run(line="", *more, status=0):
        before = set(Path("outputs/runs").glob("*"))
        capsys.readouterr()
        code = main([*shlex.split(line), *map(str, more)])
        out, err = capsys.readouterr()
        outcome = Outcome(out, err, sorted(set(Path("outputs/runs").glob("*")) - before))
        assert code == status, out + err + "".join(path.read_text() for path in Path().glob("outputs/runs/*/error.txt"))
        assert "Traceback" not in out + err
        assert status != 2 or not outcome.runs, "bad input must not create a run"
        return outcome

    return run


@pytest.fixture(scope="module", autouse=True)
def without_pixels(request):
    """Rendering plots would take a tenth of the suite's time. Where no test looks at one, they are only laid out."""
    if request.path.parent.name == "reports" or "png" in request.path.read_text("utf-8"):
        yield
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", lambda figure, file, **options: imsave(file, [[0.0]], format="png"))
        yield


@pytest.fixture
def without_plots(monkeypatch):
    """They take longer than a small run does."""
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)


@pytest.fixture
def real_data(monkeypatch):
    if not REAL_DATA:
        pytest.skip("needs the public data sets: set GNNRUN_DATA to their folder")
    monkeypatch.setenv("GNNRUN_DATA", REAL_DATA)
    return Path(REAL_DATA)
