"""UJIIndoorLoc: WiFi scans in three buildings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnnrun.data.records import Dataset, Parts
from gnnrun.data.sensors import Scans
from gnnrun.datasets.download.opening import require_files
from gnnrun.datasets.own.scans import ScanTable
from gnnrun.options import FilePath


@dataclass(kw_only=True)
class UJI(Dataset):
    """UJIIndoorLoc. Its validation file, recorded months later, is the test part."""

    path: FilePath | None = None
    data_dir: FilePath
    predicting: bool = False

    def read(self) -> Scans:
        if self.path is not None:
            return ScanTable(path=self.path, row_order="file", predicting=self.predicting).read()
        folder, source = Path(self.data_dir, "ujiindoorloc"), "https://archive.ics.uci.edu/dataset/310"
        train, test = (
            ScanTable(path=str(require_files(folder, f"{name}Data.csv*", source)[0]), row_order="file").read()
            for name in ("training", "validation")
        )
        assert train.labels and test.labels and train.places is not None and test.places is not None
        rows = np.arange(len(train.ids) + len(test.ids))
        return replace(
            train,
            ids=np.concatenate(["training:" + train.ids, "validation:" + test.ids]),
            strength=np.concatenate([train.strength, test.strength]),
            labels=replace(train.labels, values=np.concatenate([train.labels.values, test.labels.values])),
            places=np.concatenate([train.places, test.places]),
            splits=(Parts(rows[: len(train.ids)], rows[:0], rows[len(train.ids) :]),),
            file_order=None,
            drops_label_copies=False,
            notes=train.notes + test.notes,
        )
