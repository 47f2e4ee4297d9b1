"""Which pairs of nodes could be links."""

from pathlib import Path

import numpy as np
import pytest
from helpers import pairs, text_table, write

from gnnrun.data.records import Links, Network, numbered
from gnnrun.errors import InputError
from gnnrun.tasks.predictors.links.candidates import AnyPair, Matching


@pytest.mark.parametrize("matching", [True, False])
def test_negatives_are_disjoint_and_a_complete_graph_is_refused(matching):
    def negatives(index, seed):
        links = Links(index)
        candidates = Matching(links, Network(ids=numbered(4))) if matching else AnyPair(links, 4)
        return candidates.held_out(index[:, :1], index[:, 1:3], np.random.default_rng(seed))

    for seed in range(20):
        val, test = map(pairs, negatives(np.array([[0, 1, 2], [1, 2, 3]]), seed))
        assert val | test == pairs(np.array([[0, 0, 1], [2, 3, 3]]))
        assert not val & test
    with pytest.raises(InputError, match="complete"):
        negatives(np.stack(np.triu_indices(4, 1)), 0)


@pytest.mark.parametrize("form", ["types", "columns", "both ways", "a stray edge", "both ways and a stray edge"])
def test_users_are_offered_only_items(gnnrun, form):
    rng = np.random.default_rng(0)
    users = [f"u{n}" for n in rng.integers(30, size=200)]
    items = [f"i{n}" for n in rng.integers(20, size=200)]
    line = "dataset=csv dataset.edges=edges.csv task=link epochs=1"
    if form == "types":
        ids = sorted({*users, *items})
        write("nodes.csv", id=ids, kind=[name[0] for name in ids])
        line += " dataset.nodes=nodes.csv dataset.node_type=kind"
    if "stray" in form:
        users, items = [*users, "u1"], [*items, "u2"]
    if "both ways" in form:
        users, items = users + items, items + users
    write("edges.csv", source=users, target=items)
    run = gnnrun(line).run
    gnnrun(f"predict {run} --top 3 --out top.csv")
    for table in map(text_table, (Path("top.csv"), run / "predictions.csv")):
        alike = (table["source"].str[0] == table["target"].str[0]).sum()
        assert len(table)
        assert alike <= 2 * ("stray" in form and "split" in table)
