"""The searches that chose the options of some runs."""

import contextlib
from typing import TYPE_CHECKING

from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder, SweepFolder

if TYPE_CHECKING:
    from gnnrun.reports.search import SearchSummary


def searches_behind(sweep_names: dict[RunFolder, str]) -> dict[RunFolder, "SearchSummary"]:
    """The search of each run that is a winner of one. `sweep_names` has the name of each run's sweep."""
    sweeps = {}
    for run, name in sweep_names.items():
        if run.output_dir is not None:
            sweeps[run] = SweepFolder(run.output_dir / "sweeps" / name)
    searches = {sweep: _read_search(sweep) for sweep in set(sweeps.values())}
    return {run: search for run, sweep in sweeps.items() if (search := searches[sweep]) is not None}


def _read_search(sweep: SweepFolder) -> "SearchSummary | None":
    """The winners' scores stand even if their search is damaged."""
    folder = sweep.search()
    if folder is not None:
        from gnnrun.reports.search import SearchSummary  # It brings in Optuna, which is slow to import.

        with contextlib.suppress(Damaged, OSError):
            return SearchSummary(folder)
    return None
