"""ESOL (Delaney 2004): the solubility of small molecules in water."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from gnnrun.data.records import Collection, Dataset
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.own.molecule_features import AtomFeatures
from gnnrun.datasets.own.smiles import Smiles
from gnnrun.options import FilePath

FILE_NAME = "delaney-processed.csv"
ID_COLUMN = "Compound ID"
LABEL_COLUMN = "measured log solubility in mols per litre"


@dataclass(frozen=True, kw_only=True)
class ESOL(Dataset):
    """1,128 molecules. `path` names a table of other molecules to predict for."""

    path: FilePath | None = None
    atom_features: AtomFeatures = "full"
    data_dir: FilePath
    predicting: bool = False
    url: ClassVar[str] = f"https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/{FILE_NAME}"

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "MoleculeNet", "esol", "raw")

    def table_reader(self) -> Dataset:
        return self._molecules("", id_column=None)

    @cached
    def read(self) -> Collection:
        if self.path is not None:
            return self._molecules(self.path, id_column=None).read()
        fetch(self.folder, [Source(self.url, [FILE_NAME])])
        return self._molecules(str(self.folder / FILE_NAME), ID_COLUMN).read()

    def _molecules(self, path: str, id_column: str | None) -> Smiles:
        return Smiles(
            path=path,
            id=id_column,
            label=LABEL_COLUMN,
            label_type="number",
            atom_features=self.atom_features,
            row_order="file",
            predicting=self.predicting,
        )
