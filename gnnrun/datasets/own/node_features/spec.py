"""How to read the nodes' features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from gnnrun.datasets.own.node_features.forms import Form
from gnnrun.datasets.own.node_features.matching import RowsBy
from gnnrun.datasets.own.nodes.spec import Featureless
from gnnrun.errors import InputError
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

    def require_effect(self, is_given: bool, featureless: Featureless) -> None:
        """Refuses options that do not go together. `is_given` says whether `dataset.node_features` is."""
        if self.predicting:
            was_given = self.form != "auto"
            if was_given and not is_given:
                raise InputError("The model was trained with dataset.node_features. Give that too.")
            if is_given and not was_given:
                raise InputError("The model was trained without dataset.node_features. Leave it out.")
            return
        if is_given and featureless != "auto":
            raise InputError("dataset.featureless has no effect beside dataset.node_features. Leave it out.")
        for option, value in {"node_features_as": self.form, "node_features_by": self.rows_by}.items():
            if not is_given and value != "auto":
                raise InputError(
                    f"dataset.{option} has no effect without dataset.node_features. Give that too, or leave it out."
                )
