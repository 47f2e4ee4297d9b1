"""Public knowledge graphs."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels, Network, Parts
from gnnrun.datasets.download.opening import fetch, require_extra
from gnnrun.datasets.own.triple_columns import ROLES
from gnnrun.datasets.own.triples import FILES, Triples, knowledge_graph
from gnnrun.options import FilePath


@dataclass(kw_only=True)
class UMLS(Dataset):
    data_dir: FilePath
    url = "https://github.com/TimDettmers/ConvE/raw/master/umls.tar.gz"

    def read(self) -> Network:
        folder = fetch(Path(self.data_dir, "kg-triples", "umls"), [f"{name}.txt" for name in FILES], self.url)
        return Triples(path=str(folder), header=False, layout="plain").read()


@dataclass(kw_only=True)
class AIFB(Dataset):
    """Read here, since PyG numbers nodes and classes in an order that changes between processes."""

    data_dir: FilePath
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
        network = knowledge_graph(pd.DataFrame(triples, columns=ROLES), [])
        train, test = (pd.read_csv(folder / name, sep="\t") for name in names[1:])
        people = pd.concat([train, test])
        nodes = pd.Index(network.ids).get_indexer(people["person"])
        codes, classes = pd.factorize(people["label_affiliation"], sort=True)
        values = np.full(len(network), -1)
        values[nodes] = codes
        labels = Labels(values, tuple(name.rpartition("/")[2] for name in classes), metric="accuracy")
        return replace(network, labels=labels, splits=(Parts(nodes[: len(train)], nodes[:0], nodes[len(train) :]),))
