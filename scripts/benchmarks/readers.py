"""Each reader of users' files, through `gnnrun check`, on a small and a large input. The imports are not timed."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy import io, sparse

from benchmarks import generated
from benchmarks.cases import Case, Figures, Settings
from benchmarks.generated import as_options, new_folder, saved
from benchmarks.processes import AGAINST_RELEASE, Program, both_programs

SMALL = 1000
POSTS = 100_000


class Reader(NamedTuple):
    write: Callable[[int], str]
    """Writes files of that size, and returns the options that read them."""
    large: int
    unit: str = "nodes"
    is_in_release: bool = True


def _tables(dataset: str, make: Callable[[int], generated.Tables], size: int, suffix: str = "csv") -> str:
    return as_options(dataset, saved(make(size), suffix))


def _graph_reader(suffix: str, write: Callable, large: int, has_attributes: bool = True) -> Reader:
    return Reader(partial(_graph_file, suffix, write, has_attributes), large, is_in_release=False)


def _graph_file(suffix: str, write: Callable[[nx.Graph, Path], None], has_attributes: bool, size: int) -> str:
    tables = generated.network(size, features=8)
    graph = nx.empty_graph(size)
    graph.add_edges_from(tables["edges"].to_numpy().tolist())
    path = new_folder() / f"graph.{suffix}"
    nodes = tables["nodes"].rename(columns={"label": "class"})  # GML and GEXF call a node's name its label.
    if has_attributes:
        nx.set_node_attributes(graph, nodes.set_index("id").to_dict("index"))
    write(graph, path)
    return as_options("csv", {"edges": path} | ({} if has_attributes else saved({"nodes": nodes}, "csv")))


def _write_matrix(graph: nx.Graph, path: Path) -> None:
    io.mmwrite(path, sparse.coo_array(nx.to_scipy_sparse_array(graph)), field="pattern")


def _arrays(size: int) -> dict[str, np.ndarray]:
    nodes, edges = generated.network(size).values()
    return {"x": nodes.filter(like="x").to_numpy("float32"), "edge_index": edges.to_numpy().T, "y": nodes["label"]}


def _npz(size: int) -> str:
    path = new_folder() / "graph.npz"
    np.savez(path, **_arrays(size))
    return as_options("npz", {"path": path})


def _ogb(size: int) -> str:
    x, edge_index, y = _arrays(size).values()
    raw = {"node-feat": x, "edge": edge_index.T, "node-label": y}
    raw |= {"num-node-list": [size], "num-edge-list": [edge_index.shape[1]]}
    split = dict(zip(("train", "valid", "test"), np.array_split(np.arange(size), 3), strict=True))
    folder = new_folder()
    _write_plain(folder / "raw", {f"{name}.csv.gz": rows for name, rows in raw.items()})
    _write_plain(folder / "split" / "given", {f"{name}.csv.gz": rows for name, rows in split.items()})
    return as_options("ogb", {"path": folder})


def _tu(size: int) -> str:
    nodes, edges = generated.collection(size, nodes=20, degree=2).values()
    ends = edges[["source", "target"]].to_numpy() + 1
    files = {
        "A": np.concatenate([ends, ends[:, ::-1]]),
        "graph_indicator": nodes["graph"] + 1,
        "graph_labels": nodes.groupby("graph")["label"].first(),
        "node_labels": nodes["id"] % 7,
    }
    folder = new_folder()
    _write_plain(folder / "TUDataset" / "OWN" / "raw", {f"OWN_{name}.txt": rows for name, rows in files.items()})
    return f"dataset=tu dataset.name=OWN data_dir={folder}"


def _many_graphs(size: int) -> str:
    options = _tables("csv", partial(generated.collection, nodes=20, degree=2), size)
    return f"{options} dataset.graph_id=graph task=graph"


def _write_plain(folder: Path, files: dict) -> None:
    folder.mkdir(parents=True)
    for name, rows in files.items():
        pd.DataFrame(rows).to_csv(folder / name, header=False, index=False)


_network = partial(_tables, "csv", generated.network)
READERS = {
    "CSV": Reader(_network, 50_000),
    "CSV with text": Reader(partial(_tables, "csv", partial(generated.network, with_text=True)), 50_000),
    "gzipped CSV": Reader(partial(_network, suffix="csv.gz"), 20_000),
    "Parquet": Reader(partial(_network, suffix="parquet"), 50_000),
    "xlsx": Reader(partial(_network, suffix="xlsx"), 3000),
    "GraphML": _graph_reader("graphml", nx.write_graphml, 10_000),
    "GEXF": _graph_reader("gexf", nx.write_gexf, 10_000),
    "GML": _graph_reader("gml", nx.write_gml, 5000),
    "Pajek": _graph_reader("net", nx.write_pajek, 10_000, has_attributes=False),
    "Matrix Market": _graph_reader("mtx", _write_matrix, 50_000, has_attributes=False),
    "an adjacency list": _graph_reader("adjlist", nx.write_adjlist, 50_000, has_attributes=False),
    "npz": Reader(_npz, 100_000),
    "OGB's folder": Reader(_ogb, 20_000, is_in_release=False),
    "TU's folder": Reader(_tu, 10_000, "graphs"),
    "graphs in CSV": Reader(_many_graphs, 5000, "graphs"),
    "SMILES": Reader(partial(_tables, "smiles", generated.molecules), 4000, "molecules"),
    "triples": Reader(partial(_tables, "triples", generated.triples), 100_000, "rows"),
    "ratings": Reader(partial(_tables, "ratings", generated.ratings), 10_000, "users"),
    "a series": Reader(partial(_tables, "series", generated.series), 100_000, "rows"),
    "events": Reader(partial(_tables, "events", generated.events), 100_000, "rows"),
    "scans": Reader(partial(_tables, "scans", generated.scans), 20_000, "rows"),
}


def cases(settings: Settings) -> list[Case]:
    of_readers = [Case(f"Reading {name}", partial(_read, settings, reader)) for name, reader in READERS.items()]
    return [*of_readers, _posts(settings, POSTS)._replace(is_target=True)]


def largest(settings: Settings) -> list[Case]:
    """Whether time and memory grow no faster than the table."""
    return [_posts(settings, size) for size in (POSTS, 10 * POSTS)]


def write_posts(size: int) -> str:
    return _tables("csv", generated.posts, size)


def _posts(settings: Settings, size: int) -> Case:
    """The whole command, with its imports."""

    def measure() -> list[Figures]:
        measured = Program(settings).command(f"check {write_posts(size)}")
        return [Figures(measured.seconds), Figures(measured.gigabytes, unit="GB", detail="memory")]

    return Case(f"`gnnrun check`, {size:,} rows with text and tags, {10 * size:,} edges", measure)


def _read(settings: Settings, reader: Reader) -> Iterable[Figures]:
    programs = both_programs(settings) if reader.is_in_release else [Program(settings)]
    against = AGAINST_RELEASE if reader.is_in_release else ""
    first = f"check {reader.write(SMALL // 2)}"
    for program in programs:  # It imports what this reader needs.
        program.seconds_when_warm(first)
    for size in (SMALL, reader.large):
        line = f"check {reader.write(size)}"
        seconds = [program.seconds_when_warm(line) for program in programs]
        yield Figures(*seconds, against=against, detail=f"{size:,} {reader.unit}")
