"""report.html in a browser of a laptop's width, and the plots on it."""

import shutil
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from made_up_runs import Scores, made_up_sweep
from matplotlib.figure import Figure
from matplotlib.text import Text

from gnnrun.reports.plots import fonts
from gnnrun.reports.plots.figures import figure

DATA_SETS = ["texas", "cornell", "wisconsin", "cora", "citeseer", "pubmed", "tolokers", "minesweeper", "digits", "sbm"]


@pytest.fixture
def saved_figures(monkeypatch):
    figures = []
    save = Figure.savefig

    def keep(canvas, *arguments, **options):
        figures.append(canvas)
        save(canvas, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def test_no_column_is_clipped_and_tables_sort_by_value(gnnrun, monkeypatch):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])
    errors = {"gcn": [10.5, 11.5], "sage": [9.5, 8.25], "mlp": []}
    scores = {f"{model} {data}": Scores(1, errors[model], "rmse") for model in errors for data in DATA_SETS}
    sweep = made_up_sweep(f"model=gcn,mlp,sage dataset={','.join(DATA_SETS)} seed=0,1", scores, warnings=["x" * 400])
    gnnrun("report")
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto((sweep / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 1366
        assert page.locator("section h2").all_inner_texts() == DATA_SETS

        pivot = page.locator("table").first
        for order in (["sage", "gcn", "mlp"], ["gcn", "sage", "mlp"]):
            pivot.get_by_text("texas").click()
            assert pivot.locator("tbody td:first-child").all_inner_texts() == order
        runs = page.locator("table").last
        assert runs.locator("tbody tr").count() == 60
        assert runs.locator("tbody tr").first.inner_text().split()[:4] == ["gcn", "texas", "0", "10.500"]


def test_each_data_set_has_its_own_plots(gnnrun, saved_figures):
    vals = {"gcn texas": 0.1, "mlp texas": 0.2, "gcn cora": 0.8, "mlp cora": 0.9}
    sweep = made_up_sweep("model=gcn,mlp dataset=texas,cora", {key: Scores(val, [val]) for key, val in vals.items()})
    (sweep / "curves.png").touch()
    (sweep / "mine.png").touch()
    gnnrun("report")
    page = BeautifulSoup((sweep / "report.html").read_text(), "html.parser")
    assert [[image["alt"] for image in section.find_all("img")] for section in page.find_all("section")] == [
        ["Plot: effect-data1-texas", "Plot: curves-data1-texas"],
        ["Plot: effect-data2-cora", "Plot: curves-data2-cora"],
    ]
    curves = [[line.get_ydata()[0] for line in canvas.axes[1].lines] for canvas in saved_figures[1::2]]
    assert curves == [[0.1, 0.2], [0.8, 0.9]]
    assert not (sweep / "curves.png").exists()
    assert (sweep / "mine.png").exists()


def test_of_many_settings_the_curves_show_the_best(gnnrun, saved_figures):
    made_up_sweep("'hidden=range(1,25)'", {str(hidden): Scores(hidden / 25, [1 / hidden]) for hidden in range(1, 25)})
    gnnrun("report")
    (legend,) = saved_figures[1].legends
    assert [text.get_text() for text in legend.get_texts()] == [f"hidden={hidden}" for hidden in range(24, 4, -1)]
    assert legend.get_window_extent().y0 > 0


def write_font(path, characters):
    """A font that draws each of them as a triangle."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((500, 900))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    builder.setupHorizontalHeader(ascent=900, descent=-100)
    builder.setupNameTable({"familyName": "Triangles", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)


@pytest.fixture
def font_with_zhong(monkeypatch, tmp_path):
    """The machine's only fonts are one that has 中, and one that is damaged."""
    write_font(tmp_path / "triangles.ttf", "中")
    (tmp_path / "broken.ttf").write_text("no font")
    monkeypatch.setattr(fonts, "_system_fonts", lambda: [str(path) for path in sorted(tmp_path.glob("*.ttf"))])
    fonts._family_with.cache_clear()
    yield
    fonts._family_with.cache_clear()


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize(("label", "drawn"), [("中é", "中é"), ("中文", "中U+6587 ")])
def test_no_character_is_drawn_as_a_box(font_with_zhong, label, drawn):
    with figure(Path("plot.png"), label, legend=1) as (axes,):
        axes.plot([0, 1], label=label)
        axes.set_xticks([0, 1], ["a", label])
    canvas = axes.figure
    canvas.savefig("again.png")  # Outside `figure`, matplotlib warns of each glyph that it lacks.
    texts = [text.get_text() for text in canvas.findobj(Text)]
    assert texts.count(drawn) >= 3
    assert (fonts.NO_FONT in texts) == (label != drawn)
