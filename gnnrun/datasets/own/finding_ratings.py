"""Whether a user's table has ratings. The command line asks before it settles on a task."""

import re
from pathlib import Path
from typing import Any

from gnnrun.datasets.own.finding_times import Options, spelling_of
from gnnrun.datasets.own.rating_columns import USUAL_NAMES
from gnnrun.datasets.own.ratings import RatingSpec, open_ratings
from gnnrun.tables.files import files_of
from gnnrun.tables.formats.content import read_start

USUAL_NAME = re.compile(rf"(^|[,;\t])\W?({'|'.join(USUAL_NAMES['rating'])})\W?([,;\t]|$)", re.IGNORECASE)


def has_ratings(options: Options) -> bool:
    """For the options of a `RatingTable` that name no rating. A usual header spares the file a second reading."""
    path = Path(options["path"])
    first_line = read_start(files_of(path)[0], options.get("encoding")).partition("\n")[0].strip()
    if USUAL_NAME.search(first_line):
        return True
    roles: dict[str, Any] = {name: options.get(name) for name in ("user", "item", "time")}
    spec = RatingSpec(source=path, spelling=spelling_of(options), layout=options.get("layout", "auto"), **roles)
    return "rating" in open_ratings(spec)[1]
