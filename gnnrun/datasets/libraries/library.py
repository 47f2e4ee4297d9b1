"""What the readers of PyG's and OGB's data sets share."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

from gnnrun.data.arrays import Scaling
from gnnrun.data.records import Collection, Dataset, Network
from gnnrun.datasets.libraries.codes import Integers, network_of, with_codes
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.errors import InputError


class AsStored(NamedTuple):
    """A record with the features as the library has them, and whether it stores them as whole numbers."""

    record: Network | Collection
    has_node_integers: bool
    has_edge_integers: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class LibraryDataset(Dataset):
    """The fields that begin with `trained_` are no options. A saved run fills them in, from what training found."""

    scaling: Scaling = "none"
    integers: Integers = "codes"
    trained_on_many: bool = False
    trained_directed: bool = False

    @abstractmethod
    def read_as_stored(self) -> AsStored: ...

    def read(self) -> Network | Collection:
        record, has_node_integers, has_edge_integers = self.read_as_stored()
        links = network_of(record).links
        found = {
            "trained_on_many": isinstance(record, Collection),
            "trained_directed": links is not None and links.directed,
        }
        record = replace(record, inferred_options=found)
        if self.integers == "codes":
            return with_codes(record, has_node_integers, has_edge_integers)
        if not has_node_integers and not has_edge_integers:
            raise InputError("dataset.integers has no effect: no feature is stored as a whole number. Leave it out.")
        return record

    def table_reader(self) -> Dataset:
        graph_id = "graph" if self.trained_on_many else None
        return ArrayTables(scaling=self.scaling, directed=self.trained_directed, graph_id=graph_id)
