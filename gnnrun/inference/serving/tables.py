"""The forms that a table may have in a request."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gnnrun.errors import InputError

Table: TypeAlias = pd.DataFrame | str
"""A text is the content of a file, and never its name."""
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
            case {"columns": list(columns), "data": list(rows), **others} if others.keys() <= {"index"}:
                return pd.DataFrame(rows, columns=[str(column) for column in columns])  # pandas' orient="split"
            case dict() if all(isinstance(column, list | np.ndarray | pd.Series) for column in value.values()):
                return pd.DataFrame(value)
            case list() if all(isinstance(row, dict) for row in value):
                return pd.DataFrame(value)
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{name} is not a table ({error}). Give {FORMS}.") from error
    raise InputError(f"{name} is not a table. Give {FORMS}.")
