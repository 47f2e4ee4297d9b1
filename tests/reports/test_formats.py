"""Tables as Markdown, LaTeX and CSV, read back by the programs that they are meant for."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import Scores, made_up_sweep
from markdown_it import MarkdownIt

from gnnrun.reports.tables.markdown import to_markdown
from gnnrun.reports.tables.table import Cell, Table

NAMES = ["[a]_b_", r"*50%&#{x}^~\input{y}$", '<b>|"--`é`"', "=SUM(A1)", "中文"]
WARNING = "A *column* of 100% is <i>odd</i>."


@pytest.fixture
def awkward_sweep(gnnrun):
    """Its variants have the names above."""
    sweep = made_up_sweep(
        "layers=1,2,3,4,5 dataset=texas,cora seed=0,1",
        {f"{n} {data}": Scores(1 / n, [0.5, 0.6 + n / 100]) for n in range(1, 6) for data in ("texas", "cora")},
        warnings=[WARNING],
    )
    plan = json.loads((sweep / "sweep.json").read_text())
    for job in plan["jobs"]:
        job["swept"] = {"variant": NAMES[int(job["swept"].pop("layers")) - 1], **job["swept"]}
    (sweep / "sweep.json").write_text(json.dumps(plan))
    return sweep


def rendered(markdown):
    return BeautifulSoup(MarkdownIt().enable(["table", "strikethrough"]).render(markdown), "html.parser")


@pytest.mark.parametrize("flags", ["", "--no-pivot"])
def test_markdown_shows_the_names_as_they_are(gnnrun, awkward_sweep, flags):
    done = gnnrun(f"report --format markdown {flags}")
    page = rendered(done.out)
    assert list(dict.fromkeys(row.td.text for row in page.tbody.find_all("tr"))) == NAMES
    assert [bold.text for bold in page.find_all("strong")] == ["0.555 ± 0.078"] * 2
    assert page.find_all("p")[-1].text == f"Warning: {WARNING}"
    assert WARNING in done.err
    assert not (awkward_sweep / "report.html").exists()


@given(st.lists(st.text(r"\`*_[]()<>|&~$!#:/-+1a;", min_size=1), min_size=1, max_size=30))
def test_any_text_stays_text_in_markdown(names):
    page = rendered(to_markdown(Table(["name"], [[Cell(name)] for name in names], num_labels=1)))
    assert [list(cell.children) for cell in page.find_all("td")] == [[name] for name in names]


def test_csv_has_numbers_and_no_formula(gnnrun, awkward_sweep):
    table = pd.read_csv(io.StringIO(gnnrun("report --format csv").out))
    assert table["variant"].tolist() == [*NAMES[:3], "'=SUM(A1)", "中文"]
    assert table["cora/accuracy"].tolist() == pytest.approx([0.555, 0.56, 0.565, 0.57, 0.575])
    assert table["average_rank"].tolist() == [5, 4, 3, 2, 1]


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs pdflatex and pdftotext")
@pytest.mark.parametrize("preamble", ["", r"\usepackage{booktabs,graphicx,hyperref}"])
def test_latex_compiles_and_shows_the_names(gnnrun, awkward_sweep, preamble):
    gnnrun("report --out pivot.tex --against", f"variant={NAMES[1]}")
    gnnrun("report --out rows.tex --no-pivot")
    body = r"\begin{document}\input{pivot}\input{rows}\end{document}"
    Path("paper.tex").write_text(r"\documentclass{article}" + preamble + body)
    tex = subprocess.run(["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"], capture_output=True)
    assert tex.returncode == 0, tex.stdout
    assert not preamble or b"Overfull" not in tex.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], text=True)
    for shown in ("*50%&#{x}", r"\input{y}", '<b>|"--`', "[U+4E2D][U+6587]", "0.555 ± 0.078"):
        assert shown in text


def test_a_file_is_replaced_only_when_asked(gnnrun, awkward_sweep):
    Path("table.md").write_text("mine")
    assert "--force" in gnnrun("report --out table.md", status=2).err
    assert Path("table.md").read_text() == "mine"
    gnnrun("report --out table.md --force")
    assert Path("table.md").read_text() == gnnrun("report --format markdown").out
    for flags, message in {
        "--out table.txt": "Cannot tell the format",
        "--out table.tex --format csv": "no name for --format csv",
        "--out nowhere/table.csv": "its folder does not exist",
        "--format html": "invalid choice",
        "--force": "--out FILE",
    }.items():
        assert message in gnnrun(f"report {flags}", status=2).err
