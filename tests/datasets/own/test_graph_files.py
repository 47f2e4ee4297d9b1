"""One graph, saved as each tool saves it, is read as that graph."""

import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from helpers import assemble, refusal, write

from gnnrun.datasets.own.tables import UserTables
from gnnrun.errors import InputError


def example(directed=False):
    graph = nx.gnm_random_graph(30, 70, seed=1, directed=directed)
    for node in graph:
        graph.nodes[node].update(size=node / 7, team="ab"[node % 2])
    for source, target in graph.edges:
        graph.edges[source, target]["weight"] = 0.5 + (source + target) % 3
    return graph


def edges_of(network):
    ends = network.ids[network.links.index].T.astype(int).tolist()
    return {tuple(pair if network.links.directed else sorted(pair)) for pair in ends}


def matrix(graph, weight="weight"):
    return nx.to_pandas_adjacency(graph, weight=weight)


def neighbours(graph, line):
    return "".join(line(node, list(map(str, graph[node]))) + "\n" for node in graph)


WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.xml": nx.write_graphml,
    "g.graphml.gz": nx.write_graphml,
    "g.gexf": nx.write_gexf,
    "g.gml": nx.write_gml,
    "g.net": nx.write_pajek,
    "g.mtx": lambda graph, name: scipy.io.mmwrite(name, nx.to_scipy_sparse_array(graph)),
    "dense.mtx": lambda graph, name: scipy.io.mmwrite(name, nx.to_numpy_array(graph)),
    "bare.csv": lambda graph, name: matrix(graph).to_csv(name, header=False, index=False),
    "bare.txt": lambda graph, name: np.savetxt(name, matrix(graph)),
    "columns.csv": lambda graph, name: matrix(graph).to_csv(name, index=False),
    "named.csv": lambda graph, name: matrix(graph).to_csv(name),
    "blanks.csv": lambda graph, name: matrix(graph).replace(0, np.nan).to_csv(name, sep=";", decimal=","),
    "named.xlsx": lambda graph, name: matrix(graph).to_excel(name),
}


LISTS = {
    "g.adjlist": nx.write_adjlist,
    "lists.txt": nx.write_adjlist,
    "colons.txt": lambda graph, name: Path(name).write_text(neighbours(graph, lambda n, ns: f"{n}: {' '.join(ns)}")),
    "lists.csv": lambda graph, name: Path(name).write_text(neighbours(graph, lambda n, ns: ",".join([str(n), *ns]))),
    "cells.csv": lambda graph, name: write(name, node=list(graph), neighbours=[list(graph[node]) for node in graph]),
    "ones.csv": lambda graph, name: matrix(graph, None).astype(int).to_csv(name, header=False, index=False),
}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", WRITERS)
def test_formats_with_weights_and_direction(name, directed):
    graph = example(directed)
    WRITERS[name](graph, name)
    write("nodes.csv", id=list(graph)[::-1])
    network = UserTables(nodes="nodes.csv", edges=name).read()
    assert network.links.directed == directed
    assert edges_of(network) == set(graph.edges)
    ends = network.ids[network.links.index].T.astype(int)
    assert network.links.weight.tolist() == [graph.edges[pair]["weight"] for pair in map(tuple, ends)]
    alone = UserTables(edges=name).read()
    assert (len(alone), len(alone.links)) == (30, 70)


@pytest.mark.parametrize("name", LISTS)
def test_formats_without_weights(name):
    graph = example()
    LISTS[name](graph, name)
    write("nodes.csv", id=list(graph))
    for nodes in ("nodes.csv", None):
        network = UserTables(nodes=nodes, edges=name).read()
        assert edges_of(network) == set(graph.edges)
        assert network.links.weight is None
        assert len(network) == 30


@pytest.mark.parametrize("option", ["nodes", "edges"])
@pytest.mark.parametrize("name", ["g.graphml", "g.gexf", "g.gml"])
def test_a_graph_file_brings_its_attributes(name, option):
    WRITERS[name](example(), name)
    task = assemble(f"dataset=csv dataset.{option}={name} dataset.label=team").task
    assert task.data.feature_names == ["size"]
    assert task.graph.num_edges == 140
    assert task.labels.values.tolist() == [0, 1] * 15


def test_pajek_as_its_own_program_writes_it():
    Path("g.net").write_text('*Vertices 4\n1 "a b"\n2 "c"\n*Arcs\n*Edges\n1 2 2\n3 4 1\n')
    network = UserTables(edges="g.net").read()
    assert sorted(network.ids) == ["3", "4", "a b", "c"]
    assert sorted(network.links.weight) == [1, 2]
    Path("g.net").write_text("*Vertices 4\n*Arcs\n1 2\n*Edges\n3 4\n")
    with pytest.raises(InputError, match="one section"):
        UserTables(edges="g.net").read()


def test_a_matrix_without_names_follows_the_rows_of_the_node_table():
    Path("m.csv").write_text("0,1,0\n1,0,0\n0,0,0\n")
    write("nodes.csv", id=["z", "m", "a"])
    network = UserTables(nodes="nodes.csv", edges="m.csv").read()
    assert network.ids[network.links.index].ravel().tolist() == ["m", "z"]
    write("nodes.csv", id=["z", "m"])
    with pytest.raises(InputError, match="matrix of 3 rows"):
        UserTables(nodes="nodes.csv", edges="m.csv").read()


def test_a_matrix_with_a_fault_is_not_taken_for_a_table_of_edges():
    table = matrix(example()).astype(str)
    table.iloc[3, 4] = "about 2"
    table.to_csv("m.csv", header=False, index=False)
    with pytest.raises(InputError, match=r"line 4: 'about 2'|layout=matrix"):
        UserTables(edges="m.csv").read()
    matrix(example()).iloc[:, :-1].to_csv("m.csv", header=False, index=False)
    with pytest.raises(InputError, match="could be a matrix of 30 × 29"):
        UserTables(edges="m.csv").read()


def test_what_could_be_two_things_is_refused_until_an_option_says():
    ones = np.random.default_rng(0).random((9, 6)) < 0.4
    pd.DataFrame(ones.astype(int), list("abcdefghi"), list("uvwxyz")).to_csv("m.csv")
    with pytest.raises(InputError, match=r"dataset\.layout=matrix"):
        UserTables(edges="m.csv").read()
    assert len(UserTables(edges="m.csv", layout="matrix").read().links) == ones.sum()

    Path("k.txt").write_text("".join(f"{n} {(n + 1) % 9} {(n + 2) % 9} {(n + 3) % 9}\n" for n in range(9)))
    with pytest.raises(InputError, match="adjacency_list"):
        UserTables(edges="k.txt").read()
    assert len(UserTables(edges="k.txt", layout="adjacency_list").read().links) == 27
    assert len(UserTables(edges="k.txt", source=1, target=2).read().links) == 9


def test_neo4js_import_files():
    Path("nodes.csv").write_text("name,personId:ID,age:int,:LABEL\nAnn,1,30,Person\nBo,2,41,Person\nCy,3,52,Person\n")
    Path("edges.csv").write_text(":START_ID,since:int,:END_ID,:TYPE\n3,1,1,KNOWS\n1,3,2,KNOWS\n")
    network = UserTables(nodes="nodes.csv", edges="edges.csv", label="age", label_type="number").read()
    assert network.links.directed
    assert edges_of(network) == {(3, 1), (1, 2)}
    assert network.labels.values.ravel().tolist() == [30, 41, 52]


def test_neo4js_export_of_a_whole_graph():
    Path("all.csv").write_text(
        "_id,_labels,born,_start,_end,_type\n0,:Person,1964,,,\n1,:Movie,,,,\n2,:Person,1970,,,\n"
        ",,,0,1,ACTED_IN\n,,,2,1,DIRECTED\n"
    )
    network = UserTables(edges="all.csv").read()
    assert edges_of(network) == {(0, 1), (2, 1)}
    assert network.links.type_names == ("ACTED_IN", "DIRECTED")
    assert network.node_type_names == (":Movie", ":Person")


def test_gephis_tables_have_direction_and_display_names():
    graph = example(directed=True)
    write("nodes.csv", Id=list(graph), Label=[f"Person {node}" for node in graph], timeset="")
    source, target = zip(*graph.edges, strict=True)
    write("edges.csv", Source=source, Target=target, Type="Directed", Id=range(70), Label="", Weight=1)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv"
    assert edges_of(assemble(f"{line} task=link").record) == set(graph.edges)
    assert "like a name" in refusal(line)
    write("edges.csv", Source=[0, 1], Target=[1, 2], Type=["Directed", "Undirected"])
    assert edges_of(UserTables(edges="edges.csv").read()) == {(0, 1), (1, 2), (2, 1)}


def test_a_small_gzip_is_read_without_reserving_the_limit(monkeypatch):
    Path("e.csv.gz").write_bytes(gzip.compress(b"source,target\na,b\n"))
    sizes = []
    read = gzip.GzipFile.read

    def recording_read(self, size=-1):
        sizes.append(size)
        return read(self, size)

    monkeypatch.setattr(gzip.GzipFile, "read", recording_read)
    assert len(UserTables(edges="e.csv.gz").read().links) == 1
    assert max(sizes) < 1e8
