"""Which columns hold the parts of a triple, or of a rating."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gnnrun.datasets.own.ratings import RatingTable
from gnnrun.datasets.own.triples import Triples
from gnnrun.errors import InputError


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
    assert RatingTable(path="r.csv").read().are_clicks
    Path("r.csv").write_text(
        "\n".join([header and f"{header},liked", *(f"{row},{3 + int(row[0]) % 2}" for row in rows)])
    )
    assert set(RatingTable(path="r.csv").read().values) == {3, 4}
