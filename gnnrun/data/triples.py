"""Knowledge graphs: tables of (head, relation, tail), and RDF."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.arrays import merge_links
from gnnrun.data.composite import IdentityFeatures
from gnnrun.data.downloads import fetch, require_extra
from gnnrun.data.records import Dataset, Labels, Links, Network, Parts
from gnnrun.data.table import TableOptions
from gnnrun.data.table_files import read_table
from gnnrun.errors import InputError, counted

COLUMNS = (("head", "subject", "source"), ("relation", "predicate", "type"), ("tail", "object", "target"))
FILES = ("train", "valid", "test")


@dataclass(kw_only=True)
class Triples(TableOptions, Dataset):
    """`path` is one table, or a folder with the tables train, valid and test."""

    path: str

    def read(self) -> Network:
        folder = Path(self.path)
        if not folder.is_dir():
            return knowledge_graph(self._triples(folder))
        found = [
            next((path for stem in stems for path in sorted(folder.glob(f"{stem}.*"))), None)
            for stems in (["train"], ["valid", "val", "dev"], ["test"])
        ]
        if found[0] is None or found[2] is None:
            raise InputError(f"{folder} needs files called train and test, and may have valid, such as train.txt.")
        return knowledge_graph(
            pd.concat(self._triples(path).assign(part=part) for part, path in enumerate(found) if path)
        )

    def _triples(self, path: Path) -> pd.DataFrame:
        table = read_table(path, self, [name for names in COLUMNS for name in names], is_data=None)
        if table.has_header and self.header is None and not any(table.find(*names) for names in COLUMNS):
            table = read_table(path, replace(self, header=False))
        if len(table.columns) < 3:
            raise InputError(f"{path.name} needs three columns: head, relation and tail.")
        named = [table.find(*names) for names in COLUMNS]
        columns = [name for name in named if name] if all(named) else table.columns[:3]
        return pd.DataFrame(
            {names[0]: cells.ids(table, column) for names, column in zip(COLUMNS, columns, strict=True)}
        )


@dataclass(kw_only=True)
class UMLS(Dataset):
    data_dir: str
    url = "https://github.com/TimDettmers/ConvE/raw/master/umls.tar.gz"

    def read(self) -> Network:
        folder = fetch(Path(self.data_dir, "kg-triples", "umls"), [f"{name}.txt" for name in FILES], self.url)
        return Triples(path=str(folder), header=False).read()


@dataclass(kw_only=True)
class AIFB(Dataset):
    """Read here, since PyG numbers nodes and classes in an order that changes between processes."""

    data_dir: str
    url = "https://data.dgl.ai/dataset/aifb.tgz"

    def read(self) -> Network:
        rdflib = require_extra("rdflib", "rdf")
        names = ["aifb_stripped.nt.gz", "trainingSet.tsv", "testSet.tsv"]
        folder = fetch(Path(self.data_dir, "Entities", "aifb", "raw"), names, self.url)
        blank_nodes: dict[str, object] = {}
        graph = rdflib.Graph().parse(
            data=gzip.decompress((folder / names[0]).read_bytes()), format="nt", bnode_context=blank_nodes
        )
        as_in_file = {node: f"_:{name}" for name, node in blank_nodes.items()}  # rdflib would name them at random.
        triples = [
            [as_in_file.get(term) or (term.n3() if isinstance(term, rdflib.Literal) else str(term)) for term in triple]
            for triple in graph
        ]
        network = knowledge_graph(pd.DataFrame(triples, columns=[names[0] for names in COLUMNS]))
        train, test = (pd.read_csv(folder / name, sep="\t") for name in names[1:])
        people = pd.concat([train, test])
        nodes = pd.Index(network.ids).get_indexer(people["person"])
        codes, classes = pd.factorize(people["label_affiliation"], sort=True)
        values = np.full(len(network), -1)
        values[nodes] = codes
        labels = Labels(values, tuple(name.rpartition("/")[2] for name in classes), metric="accuracy")
        return replace(network, labels=labels, splits=(Parts(nodes[: len(train)], nodes[:0], nodes[len(train) :]),))


def knowledge_graph(triples: pd.DataFrame) -> Network:
    """Numbered in sorted order. A triple that is in several parts stays in the earliest, so that none is tested on
    after being trained on."""
    ends, ids = pd.factorize(pd.concat([triples["head"], triples["tail"]]), sort=True)
    types, names = pd.factorize(triples["relation"], sort=True)
    links, first, _ = merge_links(Links(ends.reshape(2, -1), True, type=types, type_names=tuple(names)), len(ids))
    if "part" in triples:
        part = triples["part"].to_numpy()[first]
        links = replace(links, splits=(Parts(*(np.flatnonzero(part == index) for index in range(3))),))
    notes = [f"{counted(len(links), 'triple')} of {counted(len(names), 'relation')}."]
    notes += [f"Merged {counted(len(triples) - len(links), 'repeated triple')}."] * (len(links) < len(triples))
    ids = ids.to_numpy(dtype=object)
    return Network(ids=ids, features=IdentityFeatures(ids), links=links, notes=tuple(notes))
