"""What `gnnrun.run` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.reports.summary import Summary


@dataclass(frozen=True)
class Results:
    """How a command's runs came out."""

    folder: Path
    """The sweep's folder, or the run's if there was only one."""
    report: Summary
    interrupted: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of summary.csv."""
        return self.report.table

    @property
    def runs(self) -> list[dict[str, Any]]:
        """Each run's result.json, with its `folder`."""
        return [run.to_plain() for run in self.report.runs]
