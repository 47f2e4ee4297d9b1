"""How to read the nodes' features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gnnrun.datasets.own.node_features.forms import Form
from gnnrun.datasets.own.node_features.matching import RowsBy
from gnnrun.tables.column_kinds import ColumnHints
from gnnrun.tables.spelling import Spelling


@dataclass(frozen=True, eq=False, kw_only=True)
class FeatureSpec:
    form: Form | Literal["auto"] = "auto"
    """The option `node_features_as`. For new data it is the form of training."""
    rows_by: RowsBy = "auto"
    """The option `node_features_by`."""
    trained_keys: Sequence[str] = ()
    """The names that training read as columns. New data need not have them all."""
    hints: ColumnHints = field(default_factory=ColumnHints)
    """For the names that are read as columns."""
    spelling: Spelling = field(default_factory=Spelling)
    predicting: bool = False
