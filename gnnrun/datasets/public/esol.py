"""ESOL: the solubility of small molecules."""

from dataclasses import dataclass, replace
from pathlib import Path

from gnnrun.data.records import Collection, Dataset
from gnnrun.datasets.download.opening import fetch
from gnnrun.datasets.own.molecule_features import AtomFeatures
from gnnrun.datasets.own.smiles import Smiles
from gnnrun.options import FilePath


@dataclass(kw_only=True)
class ESOL(Dataset):
    """`path` names other molecules to predict for."""

    path: FilePath | None = None
    atom_features: AtomFeatures = "full"
    data_dir: FilePath
    predicting: bool = False
    url = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/delaney-processed.csv"

    def read(self) -> Collection:
        name = "delaney-processed.csv"
        path = self.path or fetch(Path(self.data_dir, "MoleculeNet", "esol", "raw"), [name], self.url) / name
        label = "measured log solubility in mols per litre"
        identifier = None if self.path else "Compound ID"
        table = Smiles(
            path=str(path),
            id=identifier,
            label=label,
            label_type="number",
            atom_features=self.atom_features,
            row_order="file",
            predicting=self.predicting,
        )
        return replace(table.read(), inferred_options={})
