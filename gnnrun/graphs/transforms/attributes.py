"""The further attributes that come with a PyG data set: which are encodings, and what the user is told of the rest."""

import re

import numpy as np

from gnnrun.data.graph import Graph
from gnnrun.data.records import Network
from gnnrun.errors import InputError, listing
from gnnrun.graphs.transforms.transform import Encoding

ENCODING = re.compile(r"(^|_)(pe|pestat|pos_enc|rwse|lappe|eigvecs)($|_)", re.IGNORECASE)
"""The names that PyG, GraphGPS and the GNN benchmarks give to encodings, such as `pe` and `random_walk_pe`."""
SIGNED = re.compile(r"laplacian|lap_?pe|eig(en)?_?vec", re.IGNORECASE)


def encoding_names(network: Network) -> list[str]:
    return [name for name in network.attributes if ENCODING.search(name)]


def as_encoding(name: str, values: np.ndarray) -> Encoding:
    """`values` has a row for each node, of any shape."""
    columns = values.reshape(len(values), -1).astype(np.float32)
    return Encoding(name, columns, is_signed=SIGNED.search(name) is not None)


def data_encodings(graph: Graph, names: list[str]) -> tuple[Encoding, ...]:
    missing = [name for name in names if name not in graph.node_attributes]
    if missing:
        raise InputError(f"The model was trained on the encoding {listing(missing)}, which this data lacks.")
    return tuple(as_encoding(name, graph.node_attributes[name].numpy()) for name in names)


def notes_on_attributes(network: Network, joined: list[str]) -> list[str]:
    """`joined` are those that become features."""
    left_out = [name for name in encoding_names(network) if name not in joined]
    unread = [name for name in network.attributes if name not in (*joined, *left_out)]
    if network.links is not None:
        unread += network.links.attributes
    notes = []
    if joined:
        notes.append(f"These encodings of the data are joined to the nodes' features: {listing(joined, len(joined))}.")
    if left_out:
        notes.append(
            f"These encodings of the data are not used: {listing(left_out, len(left_out))}. They are left out where "
            "links or nodes are held out, which may have shaped them, and with transform.data_encodings=false."
        )
    if unread:
        notes.append(
            f"No built-in model reads these attributes of the data: {listing(unread, len(unread))}. Your own finds "
            "them in graph.node_attributes and graph.edge_attributes. A name that ends in _pe makes one a feature."
        )
    return notes
