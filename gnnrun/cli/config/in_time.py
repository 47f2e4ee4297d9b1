"""Giving a job the form of its task that follows time, if its data has times.

That form has other options and other defaults, so this is settled before a config is made, and the config records it.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.catalogue import BUILT_IN
from gnnrun.cli.config.files.merging import Composition
from gnnrun.cli.config.grids import chosen_files
from gnnrun.cli.config.overrides import Assignment
from gnnrun.errors import InputError, listing

SUFFIX = "_in_time"
TASKS = ("node", "edge", "link", "rating")
SPLIT_BY_TIME = ("recommend", "completion")
"""These have one form. Times only decide their split."""
DEFAULTS = {"model": "time_sage", "graph": "given"}
"""They replace those of the data set's file, which are for data without times."""

RATING_TABLE = "gnnrun.datasets.own.ratings.RatingTable"
LINKED_TABLES = "gnnrun.datasets.own.schema.dataset.LinkedTables"
WITH_A_TIME_OPTION = (
    "gnnrun.datasets.own.tables.UserTables",
    "gnnrun.datasets.own.triples.Triples",
    RATING_TABLE,
)
ALWAYS_IN_TIME = ("gnnrun.datasets.public.histories.", "gnnrun.datasets.public.formula1.")


class Timing(NamedTuple):
    has_times: bool
    found: dict[str, str] = {}  # noqa: RUF012
    """The data set's options that name the columns which were found."""
    problems: tuple[str, ...] = ()
    """Why the files could not tell. The run says so when it reads them."""
    doubt: str | None = None
    """Why the user must say which column is the time, if any is."""

    def explanation(self, options: dict[str, Any]) -> list[str]:
        """For a user whose option is for the other form of the task."""
        column = self.found.get("time", options.get("time"))
        if not self.has_times or column is None:
            return list(self.problems)
        return [f"The data has times, in {column!r}, and so other options. To set them aside, add dataset.time=none."]


def may_have_times(composition: Composition) -> bool:
    target = str(composition.values.get("dataset", {}).get("_target_"))
    is_capable = target in (LINKED_TABLES, *WITH_A_TIME_OPTION) or target.startswith(ALWAYS_IN_TIME)
    return is_capable and str(composition.choices["task"]).removesuffix(SUFFIX) in (*TASKS, *SPLIT_BY_TIME)


def composed_in_time(composition: Composition, assignments: Iterable[Assignment], configs: Configs) -> Composition:
    """What the user or a recipe has chosen stays."""
    if composition.choices["task"] in SPLIT_BY_TIME:
        return composition
    is_a_recipe = (BUILT_IN / "experiment" / f"{composition.choices['experiment']}.yaml").is_file()
    defaults = {group: name for group, name in DEFAULTS.items() if group not in composition.origins and not is_a_recipe}
    task = composition.choices["task"].removesuffix(SUFFIX) + SUFFIX
    return configs.compose(defaults | chosen_files(assignments, configs) | {"task": task})


def timing_of(task: str, options: dict[str, Any]) -> Timing:
    """`options` are the data set's, with absolute paths. It reads the files only where they leave it open."""
    try:
        timing = _timing_in_files(task, options)
    except InputError as error:
        return Timing(options.get("time") not in (None, "none"), problems=error.args)
    if timing.doubt is not None:
        raise InputError(timing.doubt)
    return timing


def is_there(source: object) -> bool:
    """Whether an option may name some file. If not, nothing slow need be imported to look into it."""
    return isinstance(source, str) and (Path(source).exists() or not set("*?[").isdisjoint(source))


def _timing_in_files(task: str, options: dict[str, Any]) -> Timing:
    target = options["_target_"]
    if target.startswith(ALWAYS_IN_TIME):
        return Timing(True)
    if target == LINKED_TABLES:
        from gnnrun.datasets.own.schema.finding import schema_has_times  # Slow to import.

        return Timing(schema_has_times(options))
    time = options.get("time")
    if time == "none" or options.get("graph_id") is not None:
        return Timing(False)
    is_named = time is not None or options.get("node_time") is not None
    source = options.get("edges") or options.get("path")
    if not is_named and not is_there(source):
        return Timing(False, problems=() if source is None else (f"There is no file {source}.",))
    from gnnrun.datasets.own.finding_times import time_of_nodes, times_of_edges  # Slow to import.

    is_of_nodes = task.removesuffix(SUFFIX) == "node"
    # Few labels of nodes hold as of a `created_at`, so nodes are followed in time only under a usual name.
    columns, described = times_of_edges(options, under_any_name=not is_of_nodes) if time is None else ((time,), None)
    if len(columns) > 1 or described is not None:
        return Timing(True, doubt=_doubt_about(columns, described))
    found = {"time": columns[0] if columns else None}
    if is_of_nodes and found["time"] is not None and options.get("node_time") is None:
        found["node_time"] = time_of_nodes(options | found)
        if found["node_time"] is None and not is_named:  # The labels are then as of the end, and nothing is later.
            return Timing(False)
    named = {option: column for option, column in found.items() if column is not None and options.get(option) is None}
    return Timing(is_named or bool(named), named)


def _doubt_about(columns: tuple[str, ...], described: str | None) -> str:
    if len(columns) > 1:
        return (
            f"The columns {listing(columns, 4)} all hold times, and a random split would train on the future. Name "
            f"the one that says when a row happened, as in dataset.time={columns[0]}, or add dataset.time=none."
        )
    return (
        f"The column {columns[0]} has one date for each {described}. If it says when the rows happened, add "
        f"dataset.time={columns[0]}, so that no future is learned from. Otherwise add dataset.time=none."
    )
