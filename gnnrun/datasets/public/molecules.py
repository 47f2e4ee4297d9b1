"""Public tables of molecules: those of MoleculeNet (Wu et al. 2018), and ZINC."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from gnnrun.data.records import Collection, Dataset
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.own.molecule_features import AtomFeatures
from gnnrun.datasets.own.smiles import Smiles
from gnnrun.errors import InputError
from gnnrun.options import FilePath
from gnnrun.tables.splits import NO_COLUMN


class Published(NamedTuple):
    """A table of MoleculeNet. Only the columns named here are read, since some of the others give the label away."""

    file_name: str
    """As it is published. A gzipped file is kept unpacked, as PyG keeps it."""
    id: str | None
    labels: tuple[str, ...]
    metric: str
    smiles: str = "smiles"


TOX21_ASSAYS = (
    *("NR-AR", "NR-AR-LBD", "NR-AhR", "NR-Aromatase", "NR-ER", "NR-ER-LBD", "NR-PPAR-gamma"),
    *("SR-ARE", "SR-ATAD5", "SR-HSE", "SR-MMP", "SR-p53"),
)
TABLES = {
    "bace": Published("bace.csv", "CID", ("Class",), "roc_auc", smiles="mol"),
    "bbbp": Published("BBBP.csv", "num", ("p_np",), "roc_auc"),
    "clintox": Published("clintox.csv.gz", None, ("FDA_APPROVED", "CT_TOX"), "roc_auc"),
    "freesolv": Published("SAMPL.csv", "iupac", ("expt",), "rmse"),
    "lipo": Published("Lipophilicity.csv", "CMPD_CHEMBLID", ("exp",), "rmse"),
    "tox21": Published("tox21.csv.gz", "mol_id", TOX21_ASSAYS, "roc_auc"),
}


@dataclass(frozen=True, kw_only=True)
class MoleculeNet(Dataset):
    """Rows whose SMILES RDKit cannot read are left out, as OGB leaves them out."""

    name: Literal["bace", "bbbp", "clintox", "freesolv", "lipo", "tox21"]
    atom_features: AtomFeatures = "full"
    data_dir: FilePath
    url: ClassVar[str] = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets/"

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "MoleculeNet", self.name, "raw")

    def table_reader(self) -> Smiles:
        table = TABLES[self.name]
        return Smiles(
            path="",
            label=list(table.labels),
            label_type="number" if table.metric == "rmse" else "class",
            atom_features=self.atom_features,
            row_order="file",
        )

    @cached
    def read(self) -> Collection:
        table = TABLES[self.name]
        path = self.folder / table.file_name.removesuffix(".gz")
        fetch(self.folder, [Source(self.url + table.file_name, [path.name])])
        reader = replace(
            self.table_reader(), path=str(path), smiles=table.smiles, id=table.id, split=NO_COLUMN, invalid="drop"
        )
        return _known_by(reader.read(), table.metric)


@dataclass(frozen=True, kw_only=True)
class ZINC(Dataset):
    """A table of SMILES that is close to the benchmark of Dwivedi et al., which is published only as graphs."""

    atom_features: AtomFeatures = "full"
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "zinc-12k")

    def table_reader(self) -> Smiles:
        return Smiles(path="", label="y", label_type="number", atom_features=self.atom_features, row_order="file")

    @cached
    def read(self) -> Collection:
        path = self.folder / "zinc12k.csv"
        if not path.exists():
            raise InputError(
                f"There is no {path}, and this table is not published anywhere. Put one with the columns smiles, y "
                "and split there, or set data_dir. For the benchmark as PyG publishes it, use dataset=pyg "
                "dataset.name=ZINC +dataset.args.subset=true."
            )
        return _known_by(replace(self.table_reader(), path=str(path), split="split").read(), "mae")


def _known_by(molecules: Collection, metric: str) -> Collection:
    assert molecules.labels is not None, "the label's column is named, and so is required"
    return replace(molecules, labels=replace(molecules.labels, metric=metric))
