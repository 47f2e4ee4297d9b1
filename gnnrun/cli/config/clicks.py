"""Giving a table of users and items without ratings the task that needs none."""

from collections.abc import Iterable
from typing import Any

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import Composition
from gnnrun.cli.config.grids import chosen_files
from gnnrun.cli.config.in_time import RATING_TABLE, is_there
from gnnrun.cli.config.overrides import Assignment
from gnnrun.errors import InputError

NO_RATINGS = "none"


def lacks_ratings(options: dict[str, Any]) -> bool:
    """`options` are the data set's, with absolute paths. It reads the file only where they leave it open."""
    if options["_target_"] != RATING_TABLE or not is_there(options.get("path")):
        return False
    if options.get("rating") is not None:
        return bool(options["rating"] == NO_RATINGS)
    from gnnrun.datasets.own.finding_ratings import has_ratings  # Slow to import.

    try:
        return not has_ratings(options)
    except InputError:  # The run says so when it reads the file.
        return False


def composed_for_clicks(composition: Composition, assignments: Iterable[Assignment], configs: Configs) -> Composition:
    """A task that the user has chosen stays."""
    chosen = chosen_files(assignments, configs)
    is_open = (
        composition.choices["task"] == "rating" and "task" not in chosen and not composition.is_set_by_primary("task")
    )
    if not is_open or composition.values["dataset"].get("_target_") != RATING_TABLE:
        return composition
    return configs.compose(chosen | {"task": "recommend"})
