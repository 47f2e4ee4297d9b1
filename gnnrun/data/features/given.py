"""What a run remembers of `dataset.node_features`, for those who give it new data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

KEY = "_given_features"
"""Among a record's `inferred_options`, which travel with the model. No data set has an option of this name."""


class GivenFeatures(NamedTuple):
    follow_the_table: bool = False
    """Whether they were rows in the order of the table of nodes, and so fit no other table."""
    example: Any = None
    """A node's entry, in the form that training had. None if the run had no such features."""

    def saved(self) -> dict[str, object]:
        return {KEY: self._asdict()}

    @classmethod
    def of(cls, inferred_options: Mapping[str, Any]) -> "GivenFeatures":
        return cls(**inferred_options.get(KEY, {}))
