"""Public knowledge graphs."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels, Network, Parts, Record
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.own.triple_columns import ROLES
from gnnrun.datasets.own.triples import Triples, knowledge_graph
from gnnrun.options import FilePath
from gnnrun.system.extras import require_extra

UMLS_FILES = ("train.txt", "valid.txt", "test.txt")
AIFB_GRAPH_FILE = "aifb_stripped.nt.gz"
AIFB_TRAIN_FILE = "trainingSet.tsv"
AIFB_TEST_FILE = "testSet.tsv"


@dataclass(frozen=True, kw_only=True)
class UMLS(Dataset):
    """Medical concepts and their relations, with a published split of the triples."""

    data_dir: FilePath
    url: ClassVar[str] = "https://github.com/TimDettmers/ConvE/raw/master/umls.tar.gz"

    def table_reader(self) -> Dataset:
        return Triples(path="")

    def read(self) -> Record:
        folder = Path(self.data_dir, "kg-triples", "umls")
        fetch(folder, [Source(self.url, UMLS_FILES)])
        return Triples(path=str(folder), header=False, layout="plain").read()


@dataclass(frozen=True, kw_only=True)
class AIFB(Dataset):
    """A research institute as RDF, in which some people are labelled with their research group.

    It is read here, since PyG numbers its nodes and classes in an order that changes between processes.
    """

    data_dir: FilePath
    url: ClassVar[str] = "https://data.dgl.ai/dataset/aifb.tgz"

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "Entities", "aifb", "raw")

    def table_reader(self) -> Dataset:
        return Triples(path="")

    @cached
    def read(self) -> Network:
        require_extra("rdflib", "rdf")  # Before a download that would be of no use.
        fetch(self.folder, [Source(self.url, [AIFB_GRAPH_FILE, AIFB_TRAIN_FILE, AIFB_TEST_FILE])])
        network = knowledge_graph(_read_rdf(self.folder / AIFB_GRAPH_FILE), splits=[])
        train = pd.read_csv(self.folder / AIFB_TRAIN_FILE, sep="\t")
        test = pd.read_csv(self.folder / AIFB_TEST_FILE, sep="\t")
        return _with_affiliations(network, train, test)


def _read_rdf(path: Path) -> pd.DataFrame:
    """The triples of a gzipped N-Triples file, with every term as text."""
    rdflib = require_extra("rdflib", "rdf")
    blank_nodes: dict[str, object] = {}
    graph = rdflib.Graph().parse(data=gzip.decompress(path.read_bytes()), format="nt", bnode_context=blank_nodes)
    # rdflib gives blank nodes random names, which would number them differently in each process.
    name_in_file = {node: f"_:{name}" for name, node in blank_nodes.items()}

    def as_text(term: object) -> str:
        if term in name_in_file:
            return name_in_file[term]
        if isinstance(term, rdflib.Literal):
            return term.n3()
        return str(term)

    return pd.DataFrame([list(map(as_text, triple)) for triple in graph], columns=ROLES)


def _with_affiliations(network: Network, train: pd.DataFrame, test: pd.DataFrame) -> Network:
    people = pd.concat([train, test])
    nodes = pd.Index(network.ids).get_indexer(people["person"])
    group_of_person, group_urls = pd.factorize(people["label_affiliation"], sort=True)
    y = np.full(len(network), -1)
    y[nodes] = group_of_person
    group_names = tuple(url.rpartition("/")[2] for url in group_urls)
    split = Parts(train=nodes[: len(train)], val=nodes[:0], test=nodes[len(train) :])
    return replace(network, labels=Labels(y, group_names, metric="accuracy"), splits=(split,))
