"""`graph=shared`: edges between the rows that have a value in common."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from doc_pages import page_text, shown_block
from exported_models import assert_same, invoke, load_model
from helpers import TINY, assemble, edit, noise, refusal, trained, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import gnnrun as api
from gnnrun.errors import InputError
from gnnrun.graphs.builders.nodes import Points
from gnnrun.graphs.builders.shared import Shared

LINE = "dataset=csv dataset.nodes=films.csv graph=shared"


def edges(line):
    """The pairs of ids, with the relation if there are several."""
    task = assemble(line).task
    ends = task.data.network.ids[task.graph.edge_index.numpy()].T
    relations = [""] * len(ends) if task.graph.edge_type is None else task.graph.edge_type.tolist()
    return {f"{''.join(sorted(pair))}{relation}" for pair, relation in zip(ends, relations, strict=True)}


def six_films(**columns):
    write("films.csv", id=list("abcdef"), **columns, label=list("xyxyxy"), split=["train"] * 4 + ["val", "test"])


def test_rows_that_share_a_value_are_joined_and_blanks_join_nothing():
    six_films(director=["Lee", "LEE", "", "NA", "", "Lee"], actor=["Ann|Bo", "Cy", "Bo | Cy|Di", "", "Ann|Bo", "NA"])
    assert edges(f"{LINE} graph.columns=director") == {"ab", "af", "bf"}
    assert edges(f"{LINE} graph.columns=[director,actor]") == {"ab1", "af1", "bf1", "ac0", "ae0", "bc0", "ce0"}


def test_a_comma_in_a_name_parts_nothing_unless_the_user_says_so():
    six_films(director=["Lee, Ang", "Lee, Spike", "Lee, Ang", "Wu, Al", "Wu, Bo", "Wu, Al"])
    assert edges(f"{LINE} graph.columns=director") == {"ac", "df"}
    for options in ("dataset.tags=director", "graph.tags=director dataset.ignore=director"):
        assert edges(f"{LINE} graph.columns=director {options}") == {"ab", "ac", "bc", "de", "df", "ef"}
    assert "not in graph.columns" in refusal(f"{LINE} graph.columns=director graph.tags=id")


@given(sizes=st.lists(st.integers(1, 30), min_size=1, max_size=4), k=st.integers(1, 8))
def test_a_small_group_is_complete_and_in_a_large_one_no_row_has_more_than_k_neighbours(sizes, k):
    value = np.random.default_rng(0).permutation(np.arange(len(sizes)).repeat(sizes))
    members = sparse.csr_array((np.ones(len(value)), (np.arange(len(value)), value)))
    index = Shared(k=k).links(Points(coordinates=None, members={"column": members})).index
    assert (value[index[0]] == value[index[1]]).all()
    assert (index[0] != index[1]).all()
    degree = np.bincount(index.ravel(), minlength=len(value))
    size = np.array(sizes)[value]
    assert (degree <= k).all()
    assert (degree >= np.minimum(size - 1, k - k % 2)).all()
    assert (degree == size - 1)[size <= k + 1].all()


def test_ids_that_are_sorted_by_label_do_not_leak_and_the_order_of_rows_changes_nothing():
    label = np.arange(2000) // 1000
    write("films.csv", id=np.arange(2000), country="FR", label=label, **noise(2000))
    line = f"{LINE} graph.columns=country"
    source, target = assemble(line).task.graph.edge_index.numpy()
    assert len(source) == 10 * 2000
    assert (label[source] == label[target]).mean() == pytest.approx(0.5, abs=0.02)
    before = edges(line)
    edit("films.csv", lambda table: table.sample(frac=1, random_state=0))
    assert edges(line) == before


def test_the_label_and_its_copies_are_refused_even_if_they_are_no_features():
    label = np.array(["drama", "comedy"] * 30)
    shelf = np.where(label == "drama", "A1", "B7")
    genres = [f"{name}|extra{row % 7}" for row, name in enumerate(label)]
    write("films.csv", id=range(60), label=label, shelf=shelf, genres=genres, **noise(60))
    assert "holds the label 'label'" in refusal(f"{LINE} graph.columns=LABEL")
    for column in ("shelf", "genres"):
        line = f"{LINE} graph.columns={column} dataset.features=x0"
        assert f"'{column}' copies the label" in refusal(line)
        assert edges(f"{line} dataset.label_copies=keep")


def test_what_gives_no_edges_is_refused():
    six_films(director=list("pqpqrr"))
    assert "as in graph.columns=[director,actor]" in refusal(LINE)
    assert "Did you mean director?" in refusal(f"{LINE} graph.columns=directer")
    assert "No two rows share a value in 'id'" in refusal(f"{LINE} graph.columns=id")
    assert "holds the split" in refusal(f"{LINE} graph.columns=split")
    assert "needs your own table of nodes" in refusal(f"{TINY} graph=shared graph.columns=x0")


def test_an_inductive_split_builds_trainings_edges_from_trainings_rows():
    six_films(director=["Lee"] * 6)
    views = assemble(f"{LINE} graph.columns=director split=public split.inductive=true").task.views
    assert [views[part].graph.num_edges for part in ("train", "val", "test")] == [4 * 3, 5 * 4, 6 * 5]


def test_no_edge_joins_two_graphs_of_a_collection():
    write("films.csv", id=range(60), graph=np.arange(60) // 3, colour=list("rrg") * 20, label=np.arange(60) // 30)
    union = assemble(f"{LINE} graph.columns=colour dataset.graph_id=graph task=graph").task.data.union
    expected = itertools.chain.from_iterable([[node, node + 1], [node + 1, node]] for node in range(0, 60, 3))
    assert sorted(union.edge_index.T.tolist()) == list(expected)


def test_the_edges_help_where_only_a_rows_neighbours_tell_its_label():
    line = f"{sample_files.films(count=300)} dataset.features=budget model=gcn epochs=60"
    with_edges = trained(f"{line} graph=shared graph.columns=director")[1]
    without = trained(f"{line} graph=none")[1]
    assert with_edges["test/accuracy"] > without["test/accuracy"] + 0.1


def test_a_saved_model_joins_new_rows_as_training_did_and_notices_a_changed_column(gnnrun, without_plots):
    line = f"{sample_files.films()} dataset.features=budget graph=shared graph.columns=[director,actors] epochs=5"
    run = gnnrun(line).run
    films = pd.read_csv("films.csv")
    model = api.load(run)
    own = model.predict()
    reordered = model.predict(films.drop(columns="genre").iloc[::-1, ::-1])
    assert reordered["p_drama"][::-1].tolist() == pytest.approx(own["p_drama"].tolist(), abs=1e-5)
    with pytest.raises(InputError, match="no column 'actors'"):
        model.predict(films.drop(columns="actors"))

    gnnrun(f"export {run} --out model")
    few = films.head(1)
    assert_same(invoke(load_model(), {"dataframe_records": few.to_dict("records")}), model.predict(few))

    edit("films.csv", lambda table: table.assign(director=table["director"][::-1].tolist()))
    assert "changed" in gnnrun(f"predict {run} --out changed.csv").out
    assert Path("changed.csv").exists()


def test_the_docs_show_what_is_said_of_the_edges():
    notes = assemble(f"{sample_files.films()} graph=shared graph.columns=[director,actors]").notes
    assert set(shown_block(page_text("other-sources.md"), "Edges from director").splitlines()) <= set(notes)
