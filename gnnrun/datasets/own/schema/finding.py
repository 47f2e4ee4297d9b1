"""Whether a schema's examples have times. The command line asks before it settles on a task."""

from collections.abc import Mapping
from typing import Any

from gnnrun.datasets.own.schema.dataset import LinkedTables
from gnnrun.datasets.own.schema.reading import has_times

OPTIONS = ("schema", "examples", "encoding", "decimal", "day_first", "missing")


def schema_has_times(options: Mapping[str, Any]) -> bool:
    """`options` are those of `dataset=tables`."""
    return has_times(LinkedTables(**{name: options.get(name) for name in OPTIONS}).files())  # type: ignore[arg-type]
