"""UJIIndoorLoc (Torres-Sospedra et al. 2014): WiFi scans in three buildings, with their positions."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnnrun.data.records import Dataset, Parts
from gnnrun.data.sensors import Scans
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import require_files
from gnnrun.datasets.own.sensors.scans import ScanTable
from gnnrun.options import FilePath

PUBLISHER = "https://archive.ics.uci.edu/dataset/310"


@dataclass(frozen=True, kw_only=True)
class UJI(Dataset):
    """The published validation file, recorded months later, is the test part. `path` names other scans."""

    path: FilePath | None = None
    data_dir: FilePath
    predicting: bool = False

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "ujiindoorloc")

    def table_reader(self) -> Dataset:
        return ScanTable(path="", row_order="file")

    @cached
    def read(self) -> Scans:
        if self.path is not None:
            return ScanTable(path=self.path, row_order="file", predicting=self.predicting).read()
        train = self._read_published("trainingData.csv*")
        test = self._read_published("validationData.csv*")
        return _joined(train, test)

    def _read_published(self, pattern: str) -> Scans:
        paths = require_files(self.folder, pattern, PUBLISHER)
        return ScanTable(path=str(paths[0]), row_order="file").read()


def _joined(train: Scans, test: Scans) -> Scans:
    """One record, whose split keeps the two files apart."""
    assert train.labels is not None and test.labels is not None
    assert train.places is not None and test.places is not None
    num_train = len(train.ids)
    scans = np.arange(num_train + len(test.ids))
    return replace(
        train,
        ids=np.concatenate(["training:" + train.ids, "validation:" + test.ids]),
        strength=np.concatenate([train.strength, test.strength]),
        labels=replace(train.labels, values=np.concatenate([train.labels.values, test.labels.values])),
        places=np.concatenate([train.places, test.places]),
        splits=(Parts(train=scans[:num_train], val=scans[:0], test=scans[num_train:]),),
        file_order=None,
        drops_label_copies=False,
        notes=train.notes + test.notes,
    )
