"""A path that is a pattern, for a table in several files."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from doc_pages import page_text, shown_block
from helpers import assemble, refusal, text_table

from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling


def files(**contents):
    for name, content in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)


def read(pattern):
    return read_table(pattern, Spelling())


def problem(action):
    with pytest.raises(InputError) as caught:
        action()
    return str(caught.value)


def in_pieces(name, count):
    """Cuts a file into `name_1.csv` and so on. Every second one has its columns the other way round."""
    table = text_table(f"{name}.csv")
    for number, rows in table.groupby(table.index * count // len(table)):
        rows.iloc[:, :: (-1) ** number].to_csv(f"{name}_{number + 1}.csv", index=False)


def test_files_are_joined_in_natural_order_whatever_their_format_and_order_of_columns():
    files(**{"d10.csv": "B;a\n6;5\n", "d2.csv": "a,b\n1,2\n", "d3.csv": "a,b\n", ".d1.csv": "hidden"})
    pd.DataFrame({"b": [4.0], "a": [3]}).to_parquet("d9.parquet")
    table = read("*")
    assert table.cells.to_frame().to_dict("list") == {"a": ["1", "3", "5"], "b": ["2", "4", "6"]}
    assert table.notes == ("* stands for 4 files: d2.csv, d3.csv, d9.parquet, d10.csv.",)


def test_an_error_names_the_file_and_its_own_line_after_the_rows_were_sorted():
    files(**{"a/day.csv": "x,y\n1,2\n3,4\n", "b/day.csv": "x,y\n", "c/day.csv": "Title\nx,y\n5,6\n\noops,8\n"})
    table = read("*/day.csv").take([3, 1, 2, 0])
    assert [table.where(row) for row in (1, 2)] == ["a/day.csv, line 3", "c/day.csv, line 3"]
    assert problem(lambda: cells.numbers(table, "x")).startswith("c/day.csv, line 5: 'oops'")
    files(**{"b/day.csv": "\n"})
    assert problem(lambda: read("**/day.csv")) == "In b: day.csv is empty."


def test_files_with_other_columns_are_refused():
    files(**{"d1.csv": "a,b\n1,2\n", "d2.csv": "a,c\n1,2\n"})
    assert "d2.csv does not have the columns of d1.csv: it lacks 'b' and also has 'c'" in problem(
        lambda: read("d?.csv")
    )
    files(**{"d2.csv": "1,2\n3,4\n"})
    assert "d2.csv has no header row, and d1.csv has one" in problem(lambda: read("d?.csv"))
    assert "none that matches it as a pattern" in problem(lambda: read("e*.csv"))


def test_a_name_with_brackets_is_itself_if_it_exists():
    files(**{"d[1].csv": "a,b\n1,1\n", "d1.csv": "a,b\n2,2\n", "x [new]/d [v2] 7.csv": "a,b\n3,3\n"})
    assert read("d[1].csv")["a"].tolist() == ["1"]
    assert read("d[12].csv")["a"].tolist() == ["2"]
    assert read("x [new]/d [v2] *.csv")["a"].tolist() == ["3"]


@pytest.mark.parametrize(
    ("make", "names"),
    [
        (sample_files.series, ["series"]),
        (sample_files.network, ["nodes", "edges"]),
        (sample_files.events, ["events"]),
        (sample_files.ratings, ["ratings"]),
    ],
)
def test_a_table_in_pieces_is_the_same_data(make, names):
    line = make()
    whole = assemble(line).record.fingerprint
    for name in names:
        in_pieces(name, 11)
        line = line.replace(f"={name}.csv", f"={name}_*.csv")
    assert "*" in line
    assert assemble(line).record.fingerprint == whole


def test_each_file_may_be_one_subject():
    sample_files.series()
    table = text_table("series.csv").drop(columns="subject", errors="ignore").drop_duplicates("time")
    for name in ("ann", "bo", "cy"):
        table.to_csv(f"of_{name}.csv", index=False)
    line = "dataset=series dataset.path=of_*.csv dataset.window=8"
    assert "of_bo.csv, line 2" in refusal(line)
    assert "add dataset.subject=file" in refusal(line)
    assert assemble(f"{line} dataset.subject=file").record.subjects == ("of_ann.csv", "of_bo.csv", "of_cy.csv")


def test_a_run_notices_an_added_file_and_a_config_finds_its_pattern_from_its_own_folder(gnnrun, without_plots):
    sample_files.network()
    in_pieces("edges", 3)
    Path("study").mkdir()
    for name in ("nodes.csv", "edges_1.csv", "edges_2.csv"):
        shutil.move(name, "study")
    files(**{"study/run.yaml": "dataset: {nodes: nodes.csv, edges: edges_*.csv, label: topic}\n"})
    outcome = gnnrun("study/run.yaml dataset=csv epochs=1")
    assert outcome.result["data_files"].keys() == {"nodes", "edges"}
    assert "changed" not in gnnrun(f"predict {outcome.run} --out same.csv").out
    shutil.move("edges_3.csv", "study")
    assert "changed" in gnnrun(f"predict {outcome.run} --out more.csv").out


def test_a_pattern_that_the_shell_has_expanded_is_explained(gnnrun):
    files(**{"d1.csv": "a,b\n1,2\n", "d2.csv": "a,b\n1,2\n"})
    for words in ("dataset.path=d1.csv d2.csv", "dataset.path=d1.csv dataset.path=d2.csv"):
        error = gnnrun(f"dataset=series {words}", status=2).err
        assert "If your shell has expanded a pattern, put it in quotes" in " ".join(error.split())


def test_graph_files_cannot_be_joined():
    graph = "graph [\n node [ id 0 ]\n node [ id 1 ]\n edge [ source 0 target 1 ]\n]\n"
    files(**{"g1.gml": graph, "g2.gml": graph})
    assert "Only tables can be joined" in refusal("dataset=csv dataset.edges=g*.gml task=link")


def test_the_docs_show_what_is_said_of_the_files():
    assert (
        shown_block(page_text("other-sources.md"), "stands for").strip() in assemble(sample_files.series_by_day()).notes
    )
