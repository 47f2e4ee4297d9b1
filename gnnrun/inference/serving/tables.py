"""The forms that a table may have in a request."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gnnrun.datasets.own.node_features.sources import FRAME_COLUMNS
from gnnrun.errors import InputError

Table: TypeAlias = pd.DataFrame | str | dict[str, Any] | np.ndarray
"""A text is the content of a file, and never its name. Only `node_features` may be a mapping or an array."""
FRAME_KEYS = (set(FRAME_COLUMNS), {"columns", "data"}, {"columns", "data", "index"})
"""Those of a table of `node_features`. Any other keys are the ids of nodes."""
FORMS = 'a list of rows such as [{"id": 1}], an object with a list for each column, or the text of a CSV file'


def as_table(name: str, value: Any) -> Table:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    try:
        match value:
            case pd.DataFrame():
                return value
            case str() if "\n" in value:
                return value
            case str():
                raise InputError(f"{name} is one line of text. A request cannot name a file: give {FORMS}.")
            case dict() if name == "node_features" and value.keys() not in FRAME_KEYS:
                return value
            case [list() | np.ndarray(), *_] if name == "node_features":
                return np.array(value, dtype=np.float64)
            case {"columns": list(columns), "data": list(rows), **others} if others.keys() <= {"index"}:
                return pd.DataFrame(rows, columns=[str(column) for column in columns])  # pandas' orient="split"
            case dict() if all(isinstance(column, list | np.ndarray | pd.Series) for column in value.values()):
                return pd.DataFrame(value)
            case list() if all(isinstance(row, dict) for row in value):
                return pd.DataFrame(value)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name} is not a table ({error}). Give {FORMS}.") from error
    raise InputError(f"{name} is not a table. Give {FORMS}.")
