"""From WiFi scans to graphs of the access points that each one hears."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.leaks.label_copies import note_on_copies
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.scans import ScanSamples
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.nodes import AccessPoints
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

NOTHING_HEARD = "nothing heard"


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanState:
    kind: Literal["scans"] = "scans"
    sensors: list[str]
    """The access points that some training scan hears."""
    positions: Tensor
    structure: Structure
    label_copies: list[str]


class ScanPreprocessor(Preprocessor[ScanState]):
    node_kinds = (AccessPoints,)
    builder_choices = "WiFi scans take graph=proximity, or graph=none."

    @classmethod
    def fit(cls, scans: Scans, builder: Builder, train: np.ndarray, label_copies: Sequence[str]) -> "ScanPreprocessor":
        """An access point lies where it is said to, or else at the mean of the scans `train`, weighted by power."""
        cls.require_builder(builder)
        assert scans.labels is not None
        power = np.nan_to_num(10 ** (scans.strength[train].astype(np.float64) / 10))
        heard = np.flatnonzero(power.any(0) & ~np.isin(scans.sensors, label_copies))
        if not len(heard):
            raise InputError("No training scan hears an access point. Check the strengths, and dataset.unheard.")
        if scans.positions is None:
            shares = power[:, heard] / power[:, heard].sum(0)
            positions = shares.T @ scans.labels.values[train]
        else:
            positions = scans.positions[heard]

        sensors = [scans.sensors[index] for index in heard]
        state = ScanState(
            sensors=sensors,
            positions=torch.from_numpy(positions),
            structure=builder.fit(AccessPoints(positions=positions), [*sensors, NOTHING_HEARD]),
            label_copies=list(label_copies),
        )
        return cls(builder, state)

    def transform(self, scans: Scans) -> ScanSamples:
        state = self.state
        columns = pd.Index(scans.sensors).get_indexer(state.sensors)
        if (columns < 0).all():
            raise InputError("These scans have none of the access points that the model was trained on.")
        strength = torch.from_numpy(np.where(columns >= 0, scans.strength[:, columns], np.nan))

        notes = note_on_copies(state.label_copies)
        unknown = set(scans.sensors) - {*state.sensors, *state.label_copies}
        if unknown:
            notes.append(f"Left out {counted(len(unknown), 'access point')} that no training scan hears.")
        whole = self.builder.build(state.structure)
        return ScanSamples(scans, strength, whole, state.structure.names, state.positions, notes)
