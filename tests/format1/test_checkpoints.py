"""Runs that gnnrun 0.1.0 was stopped in end as they would have. make_checkpoints.py wrote the archive.

The weights of their heads have other names today, and the optimiser lists them in another order.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from gnnrun.cli.progress import ConsoleReporter

ARCHIVE = Path(__file__).with_name("checkpoints.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    INDEX = json.load(archive.extractfile("index.json"))


@pytest.mark.usefixtures("without_plots")
@pytest.mark.parametrize("name", INDEX["runs"])
def test_a_run_with_a_head_goes_on_from_its_checkpoint(gnnrun, monkeypatch, name):
    shutil.unpack_archive(ARCHIVE)
    run = Path(INDEX["runs"][name])
    for path in (run / "result.json", run / "config.yaml"):
        path.write_text(path.read_text().replace(INDEX["home"], str(Path.cwd())))
    epochs = []
    monkeypatch.setattr(ConsoleReporter, "epoch", lambda self, job, row: epochs.append(row["epoch"]))

    gnnrun(f"resume {run}")
    assert epochs == [4, 5, 6]  # Starting again would give the same tables.
    for table in ("history.csv", "predictions.csv"):
        expected = pd.read_csv(Path("expected", name, table))
        pd.testing.assert_frame_equal(pd.read_csv(run / table), expected, rtol=1e-3, atol=1e-3)
