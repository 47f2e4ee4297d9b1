"""From a command line to its jobs, in two steps: the keys are checked quickly, and only then are the values read."""

from typing import TYPE_CHECKING

from gnnrun.cli.config.clicks import composed_for_clicks
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.references import is_own, own_roots_in_use, root_of
from gnnrun.cli.config.grids import Grid, Selection, make_grids, selections
from gnnrun.cli.config.in_time import composed_in_time, may_have_times
from gnnrun.cli.config.keys import key_problems
from gnnrun.cli.config.overrides import by_key
from gnnrun.cli.config.session.keys import session_problems
from gnnrun.errors import InputError
from gnnrun.store.job import Job

if TYPE_CHECKING:
    from gnnrun.cli.config.jobs import JobMaker
    from gnnrun.cli.config.marks import Marks


def plan_jobs(arguments: list[str], configs: Configs) -> list[Job]:
    """A job for each combination of values. Raises `InputError` for what the config files alone show to be wrong."""
    jobs = check_keys(arguments, configs).jobs()
    require_valid_root_options(jobs)
    return jobs


def require_valid_root_options(jobs: list[Job]) -> None:
    from gnnrun.runs.options.root_options import problems_with_built_in_classes

    problems = [problem for job in jobs for problem in problems_with_built_in_classes(job.config)]
    if problems:
        raise InputError(*problems)


def check_keys(
    arguments: list[str], configs: Configs, marks: "Marks | None" = None, may_be_unread: bool = False
) -> "JobMaker":
    """Refuse unknown keys and config files, and return what takes the second step. `marks` default to the classes'.

    With `may_be_unread`, a key of the user's own need not be read: it may be a stored job's, whose model is replaced.
    """
    typed = by_key(arguments)
    grids = make_grids(typed, configs)
    selected = _checked_selections(grids, configs)
    if not may_be_unread:
        _require_read(typed, grids, selected, configs)
    from gnnrun.cli.config.jobs import JobMaker  # Brings in pydantic, for which a typo should not wait.

    return JobMaker(typed, grids, selected, configs, marks)


def _checked_selections(grids: list[Grid], configs: Configs) -> list[Selection]:
    selected = []
    problems = []
    for grid in grids:
        for selection in selections(grid, configs):
            selected.append(selection)
            problems.extend(session_problems(selection.composition.session.values()))
            problems.extend(_key_problems(grid, selection, configs))
    if problems:
        raise InputError(*problems)
    return selected


def _key_problems(grid: Grid, selection: Selection, configs: Configs) -> list[str]:
    """Whether the data has times or ratings is not known yet. Keys that may then be right are checked by job."""
    problems = key_problems(grid.values(), selection.composition, configs)
    if not problems or not may_have_times(selection.composition):
        return problems
    with_times = key_problems(grid.values(), composed_in_time(*selection, configs), configs)
    for_clicks = key_problems(grid.values(), composed_for_clicks(*selection, configs), configs)
    return min(problems, with_times, for_clicks, key=len)


def _require_read(typed: Grid, grids: list[Grid], selected: list[Selection], configs: Configs) -> None:
    arguments = [argument for grid in grids for argument in grid.values()]
    in_use = {root for selection in selected for root in own_roots_in_use(selection.composition, arguments)}
    for key in typed:
        if is_own(key) and not configs.is_group(key) and root_of(key) not in in_use:
            raise InputError(f"{key} has no effect: no option of these jobs reads it. Leave it out.")
