"""Features that are codes, such as an atom's element, and not quantities.

PyG and OGB store them as whole numbers, and leave it to the model to look each one up. A linear layer over one column
for each code is the same lookup, and works with every model.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.arrays import Scaling, divided_by_row_sums
from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.features.states import CodeState, FeatureState, as_form
from gnnrun.errors import InputError, counted, listing
from gnnrun.system.memory import require_memory

MOST_CODES = 1000
BYTES_PER_CELL = 8
"""Of the columns, and of the graph that is made from them."""


@dataclass(frozen=True, eq=False)
class CodeFeatures(Features):
    """Whole numbers [num_items, num_columns]. Each code of the training rows gets a column of 0 and 1.

    The data's columns are called `prefix` and a number. Any other code is zero in all the columns made from them.
    """

    values: np.ndarray
    prefix: str = "x"
    scaling: Scaling = "none"

    def raw(self) -> RawColumns:
        names = self._column_names()
        return RawColumns(names, self.values, numeric=np.zeros(len(names), dtype=bool))

    def fit(self, rows: np.ndarray) -> CodeState:
        found = [np.unique(column).astype(int).tolist() for column in self.values[rows].T]
        most = max(map(len, found))
        if most > MOST_CODES:
            raise InputError(
                f"A feature holds {most:,} different whole numbers, which is too many for codes. If they are "
                "quantities, add dataset.integers=numbers."
            )
        # A yes or no needs no column for the no, unless that is all that the model would get.
        kept = [[code for code in codes if code] if set(codes) <= {0, 1} else codes for codes in found]
        by_column = dict(zip(self._column_names(), kept if any(kept) else found, strict=True))
        return CodeState(names=[f"{name}={code}" for name in by_column for code in by_column[name]], codes=by_column)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, CodeState)
        if self.values.shape[1] != len(state.codes):
            raise InputError(
                f"The model was trained on {counted(len(state.codes), 'column')} of codes, and this data has "
                f"{self.values.shape[1]}."
            )
        num_bytes = BYTES_PER_CELL * len(self.values) * len(state.names)
        require_memory(num_bytes, "A column for each code", "Use a smaller data set.")
        pairs = zip(self.values.T, state.codes.values(), strict=True)
        columns = np.concatenate([column[:, None] == np.array(codes) for column, codes in pairs], 1, dtype=np.float32)
        return torch.from_numpy(divided_by_row_sums(columns) if self.scaling == "rows" else columns)

    def notes(self, state: FeatureState) -> list[str]:
        unknown = []
        for column, (name, codes) in zip(self.values.T, as_form(state, CodeState).codes.items(), strict=True):
            known = [0, *codes] if codes in ([], [1]) else codes
            unknown += [f"{name}={code:.0f}" for code in np.setdiff1d(column, known)]
        return [f"These codes do not occur in training, and get no column: {listing(unknown, 8)}."] if unknown else []

    def _column_names(self) -> list[str]:
        return [f"{self.prefix}{column}" for column in range(self.values.shape[1])]
