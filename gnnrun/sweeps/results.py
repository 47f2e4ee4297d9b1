"""What `gnnrun.run` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.reports.formats import formatted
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
    def pivot(self) -> pd.DataFrame | None:
        """The rows of pivot.csv: settings down and data sets across. None unless there are several of both."""
        return self.report.pivot_frame

    def formatted(self, format: str) -> str:
        """The table as `gnnrun report --format` writes it: `markdown`, `latex` or `csv`."""
        return formatted(self.report, format)

    @property
    def runs(self) -> list[dict[str, Any]]:
        """Each run's result.json, with its `folder`."""
        return [run.to_plain() for run in self.report.runs]
