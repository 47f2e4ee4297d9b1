"""One graph, saved as each tool saves it, is read as that graph."""

import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from helpers import assemble, refusal, text_table, write

from gnnrun.datasets.own.ratings import RatingTable
from gnnrun.datasets.own.tables import UserTables
from gnnrun.datasets.own.triples import Triples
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
    assert network.links.directed == directed and edges_of(network) == set(graph.edges)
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
        assert edges_of(network) == set(graph.edges) and network.links.weight is None and len(network) == 30


@pytest.mark.parametrize("option", ["nodes", "edges"])
@pytest.mark.parametrize("name", ["g.graphml", "g.gexf", "g.gml"])
def test_a_graph_file_brings_its_attributes(name, option):
    WRITERS[name](example(), name)
    task = assemble(f"dataset=csv dataset.{option}={name} dataset.label=team").task
    assert task.graphs.feature_names == ["size"] and task.graph.num_edges == 140
    assert task.network.labels.values.tolist() == [0, 1] * 15


def test_pajek_as_its_own_program_writes_it():
    Path("g.net").write_text('*Vertices 4\n1 "a b"\n2 "c"\n*Arcs\n*Edges\n1 2 2\n3 4 1\n')
    network = UserTables(edges="g.net").read()
    assert sorted(network.ids) == ["3", "4", "a b", "c"] and sorted(network.links.weight) == [1, 2]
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


@pytest.mark.parametrize(
    "content",
    [
        "0 1 0.5\n1 2 0.25\n0 2 3\n",
        "u1,u2\nu3,u4\nu5,u6\n",
        "ann,bob\nbob,cy\ndi,ed\n",
        "edge_id,time,from_id,to_id\n0,5,a,b\n1,6,b,c\n2,7,c,d\n",
        "id,a,b\n7,1,2\n8,2,3\n9,3,4\n",
    ],
)
def test_a_small_table_of_edges_stays_one(content):
    Path("edges.txt").write_text(content)
    network = UserTables(edges="edges.txt").read()
    assert len(network.links) == 3 and not {"5", "7"} & set(network.ids)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("user_id,user_name,friend_id,friend_name", "{a},name {a},{b},name {b}"),
        ("source,person1,person2", "{web},{a},{b}"),
        ("person1,person2,from,to", "{a},{b},2020-01-{day},2021-02-{day}"),
        ("year,a,b", "20{day},{a},{b}"),
        ("count,a,b", "{day},{a},{b}"),
        ("a,b,target", "{a},{b},{flag}"),
        ("source,target", "{a},{b}.0"),
        ("30 70", "{a} {b}"),
        ("", "{a} -> {b}"),
        ("", "{a}\t{web}\t{b}"),
    ],
)
def test_the_ends_are_found_among_other_columns(header, row):
    rows = (
        row.format(a=a, b=b, day=10 + index % 18, web=("web", "app")[index % 2], flag=index % 2)
        for index, (a, b) in enumerate(example().edges)
    )
    Path("edges.txt").write_text("\n".join([header, *rows]).lstrip())
    assert edges_of(UserTables(edges="edges.txt").read()) == set(example().edges)


def test_columns_that_leave_the_choice_open_are_refused():
    write(
        "edges.csv",
        ship=[f"s{n}" for n in range(30)],
        harbour=[f"h{n}" for n in range(30)],
        crew=[f"c{n}" for n in range(30)],
    )
    with pytest.raises(InputError, match=r"dataset\.source and dataset\.target"):
        UserTables(edges="edges.csv").read()
    write("edges.csv", who=range(30), what=range(30), price=2, liked=3)
    with pytest.raises(InputError, match=r"dataset\.user and dataset\.item and dataset\.rating"):
        RatingTable(path="edges.csv").read()
    write("edges.csv", review_id=range(30), asin="b", reviewerID=range(30), avg_rating=2.5, my_rating=4)
    ratings = RatingTable(path="edges.csv").read()
    assert (len(ratings.users), ratings.items.tolist(), set(ratings.values)) == (30, ["b"], {4})


def test_rows_that_may_be_no_links_are_refused_where_links_are_predicted():
    source, target = zip(*example().edges, strict=True)
    write("edges.csv", source=source, target=target, label=np.arange(70) % 2)
    line = "dataset=csv dataset.edges=edges.csv task=link"
    assert "may say which rows are links" in refusal(line)
    assert len(assemble(f"{line} dataset.edge_label=label").task.links) == 70


def test_neo4js_import_files():
    Path("nodes.csv").write_text("name,personId:ID,age:int,:LABEL\nAnn,1,30,Person\nBo,2,41,Person\nCy,3,52,Person\n")
    Path("edges.csv").write_text(":START_ID,since:int,:END_ID,:TYPE\n3,1,1,KNOWS\n1,3,2,KNOWS\n")
    network = UserTables(nodes="nodes.csv", edges="edges.csv", label="age", label_type="number").read()
    assert network.links.directed and edges_of(network) == {(3, 1), (1, 2)}
    assert network.labels.values.ravel().tolist() == [30, 41, 52]


def test_neo4js_export_of_a_whole_graph():
    Path("all.csv").write_text(
        "_id,_labels,born,_start,_end,_type\n0,:Person,1964,,,\n1,:Movie,,,,\n2,:Person,1970,,,\n"
        ",,,0,1,ACTED_IN\n,,,2,1,DIRECTED\n"
    )
    network = UserTables(edges="all.csv").read()
    assert edges_of(network) == {(0, 1), (2, 1)} and network.links.type_names == ("ACTED_IN", "DIRECTED")
    assert network.node_type_names == (":Movie", ":Person")


def test_gephis_tables_have_direction_and_display_names():
    graph = example(directed=True)
    write("nodes.csv", Id=list(graph), Label=[f"Person {node}" for node in graph], timeset="")
    source, target = zip(*graph.edges, strict=True)
    write("edges.csv", Source=source, Target=target, Type="Directed", Id=range(70), Label="", Weight=1)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv"
    assert edges_of(assemble(f"{line} task=link").task.network) == set(graph.edges)
    assert "like a name" in refusal(line)
    write("edges.csv", Source=[0, 1], Target=[1, 2], Type=["Directed", "Undirected"])
    assert edges_of(UserTables(edges="edges.csv").read()) == {(0, 1), (1, 2), (2, 1)}


def users_and_items():
    rng = np.random.default_rng(0)
    return np.arange(1, 31).repeat(5), np.concatenate([1 + rng.permutation(20)[:5] for _ in range(30)])


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("user_id,item_id", {}),
        ("userId,movieId", {}),
        ("% bip unweighted\n% 150 30 20", {}),
        (":START_ID(User),:END_ID(Film)", {}),
        ("source,target", {"bipartite": True}),
    ],
)
def test_user_1_and_item_1_are_two_nodes(header, options):
    np.savetxt("edges.csv", np.column_stack(users_and_items()), "%d", ",", header=header, comments="")
    network = UserTables(edges="edges.csv", **options).read()
    assert (len(network), len(network.links)) == (50, 150)
    assert len(UserTables(edges="edges.csv", bipartite=False).read()) == 30


def test_a_header_that_does_not_tell_is_refused():
    for header in ("user_id,friend_id", "node1,node2", "follower,followee", "protein_a,protein_b"):
        np.savetxt("edges.csv", np.column_stack(users_and_items()), "%d", ",", header=header, comments="")
        assert len(UserTables(edges="edges.csv").read()) == 30
    write("edges.csv", ship=users_and_items()[0], harbour=users_and_items()[1])
    with pytest.raises(InputError, match=r"dataset\.bipartite=true"):
        UserTables(edges="edges.csv").read()


def test_ids_may_repeat_between_node_types(gnnrun):
    users, items = users_and_items()
    write("nodes.csv", id=[*range(1, 31), *range(1, 21)], kind=["user"] * 30 + ["item"] * 20)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.node_type=kind task=link"
    write("edges.csv", source=users, target=items)
    assert "dataset.source_type=" in refusal(line)
    expected = assemble(f"{line} dataset.bipartite=true").task.links.index
    assert np.array_equal(
        assemble(f"{line} dataset.source_type=user dataset.target_type=item").task.links.index, expected
    )
    write("edges.csv", source=users, target=items, source_type="user", target_type="item")
    assert np.array_equal(assemble(line).task.links.index, expected)
    write("edges.csv", user_id=users, item_id=items)
    assert np.array_equal(assemble(line).task.links.index, expected)

    run = gnnrun(f"{line} epochs=2").run
    gnnrun(f"predict {run} --pairs edges.csv --out scored.csv")
    scored = text_table("scored.csv")
    assert scored["target"].tolist() == list(map(str, items)) and set(scored["target_type"]) == {"item"}
    assert "predicted" in gnnrun(f"explain {run} --steps 1 --item {scored['id'][0]}").out


def test_edges_that_match_another_column_name_it():
    write("nodes.csv", id=[0, 1, 2], code=["x7", "x8", "x9"])
    write("edges.csv", source=["x7", "x8"], target=["x8", "x9"])
    assert "Add dataset.id=code" in refusal("dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv task=link")


def triples():
    rng = np.random.default_rng(0)
    rows = np.unique(
        np.column_stack([rng.integers(50, size=300), rng.integers(3, size=300), rng.integers(50, size=300)]), axis=0
    )
    return pd.DataFrame(rows, columns=["h", "r", "t"])


@pytest.mark.parametrize(
    ("order", "header"),
    [
        ("htr", ["source", "target", "edge_type"]),
        ("hrt", ["entity1", "rel", "entity2"]),
        ("hrt", ["a", "b", "c"]),
        ("rth", ["kind", "to", "from"]),
        ("htr", False),
        ("hrt", False),
    ],
)
def test_triples_in_any_order_and_under_any_header(order, header):
    table = triples().astype(str).radd(pd.Series({"h": "e", "r": "r", "t": "e"}))
    table[list(order)].to_csv("kg.csv", header=header, index=False)
    network = Triples(path="kg.csv").read()
    head, tail = network.ids[network.links.index]
    found = zip(head, np.array(network.links.type_names)[network.links.type], tail, strict=True)
    assert sorted(found) == sorted(table.itertuples(index=False, name=None))


def test_numbered_triples_in_an_unclear_order_are_refused():
    Path("kg.txt").write_text("300\n" + triples()[list("htr")].to_csv(sep=" ", header=False, index=False))
    with pytest.raises(InputError, match=r"dataset\.relation=3"):
        Triples(path="kg.txt").read()
    links = Triples(path="kg.txt", relation="3").read().links
    assert (len(links), len(links.type_names)) == (len(triples()), 3)


@pytest.mark.parametrize(
    ("header", "time"), [("user,item,timestamp", 1708671075), ("u,i,when", 1708671075123), ("", 1708671075)]
)
def test_times_are_no_ratings(header, time):
    rows = [f"{row % 5},{row % 7},{time + row}" for row in range(30)]
    Path("r.csv").write_text("\n".join([header, *rows]))
    with pytest.raises(InputError, match=f"'{header.split(',')[-1] or 3}' holds times"):
        RatingTable(path="r.csv").read()
    Path("r.csv").write_text("\n".join([header and f"{header},liked", *(f"{row},4" for row in rows)]))
    assert set(RatingTable(path="r.csv").read().values) == {4}


def test_a_small_gzip_is_read_without_reserving_the_limit(monkeypatch):
    Path("e.csv.gz").write_bytes(gzip.compress(b"source,target\na,b\n"))
    sizes, read = [], gzip.GzipFile.read
    monkeypatch.setattr(gzip.GzipFile, "read", lambda self, size=-1: sizes.append(size) or read(self, size))
    assert len(UserTables(edges="e.csv.gz").read().links) == 1 and max(sizes) < 1e8
