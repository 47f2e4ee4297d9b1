"""Which columns are the ends of an edge, and whether they name one set of nodes or two."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from helpers import assemble, refusal, text_table, write

from gnnrun.datasets.own.ratings import RatingTable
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
    assert len(network.links) == 3
    assert not {"5", "7"} & set(network.ids)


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
    write("edges.csv", who=range(30), what=range(30), stock=2, liked=np.arange(30) % 5)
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
    assert len(assemble(f"{line} dataset.edge_label=label").task.data.links) == 70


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
    expected = assemble(f"{line} dataset.bipartite=true").task.data.links.index
    assert np.array_equal(
        assemble(f"{line} dataset.source_type=user dataset.target_type=item").task.data.links.index, expected
    )
    write("edges.csv", source=users, target=items, source_type="user", target_type="item")
    assert np.array_equal(assemble(line).task.data.links.index, expected)
    write("edges.csv", user_id=users, item_id=items)
    assert np.array_equal(assemble(line).task.data.links.index, expected)

    run = gnnrun(f"{line} epochs=2").run
    gnnrun(f"predict {run} --pairs edges.csv --out scored.csv")
    scored = text_table("scored.csv")
    assert scored["target"].tolist() == list(map(str, items))
    assert set(scored["target_type"]) == {"item"}
    assert "predicted" in gnnrun(f"explain {run} --steps 1 --item {scored['id'][0]}").out


def test_edges_that_match_another_column_name_it():
    write("nodes.csv", id=[0, 1, 2], code=["x7", "x8", "x9"])
    write("edges.csv", source=["x7", "x8"], target=["x8", "x9"])
    assert "Add dataset.id=code" in refusal("dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv task=link")
