"""The pages that `gnnrun ui` links to, in a real browser with a laptop's screen."""

import os
import shutil
import socket
from urllib.parse import urlsplit

import pytest
from helpers import TINY, mlflow_runs, spawn

from gnnrun.tracking.ui.app import with_script

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
LINE = ".scatterlayer .trace path.js-line"
BLUE_AND_RED = {"rgb(31, 119, 180)", "rgb(214, 39, 40)"}


def is_whole_on_screen(element):
    box = element.bounding_box()
    return box["y"] + box["height"] <= 768 and element.evaluate("title => title.scrollWidth <= title.clientWidth")


def test_the_links_open_on_the_sweeps_curves_and_table(gnnrun, without_plots):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    gnnrun(f"{TINY} hidden=5 epochs=2")
    gnnrun(f"{TINY} layers=2,16 seed=0,1 epochs=20")
    client, runs = mlflow_runs()
    (run,) = [run for run in runs if run.info.run_name == "gcn layers=16 seed=1"]
    client.delete_tag(run.info.run_id, "gnnrun.setting")  # As in a store of format 1.
    shutil.move("outputs", "moved")
    server = spawn("ui output_dir=moved --port 0")
    try:
        links = (line.strip() for line in server.stdout if line.startswith("http://127.0.0.1:"))
        curves, table = next(links), next(links)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(90_000)
            page.goto(curves)
            page.wait_for_selector(LINE, state="attached")
            page.screenshot(path=os.environ.get("GNNRUN_SCREENSHOT", "ui.png"))
            for title in ("val accuracy", "MAD", "train loss"):
                assert is_whole_on_screen(page.get_by_role("heading", name=title, exact=True))
            colours = page.eval_on_selector_all(LINE, "lines => lines.map(line => line.style.stroke)")
            assert set(colours) >= BLUE_AND_RED
            text = page.inner_text("body")
            assert "4 matching runs" in text and "Unassigned" not in text and "Ask a question" not in text

            page.goto(table)
            row = page.locator(".ag-center-cols-container .ag-row").last
            row.get_by_text(str(run.data.metrics["test/accuracy"])).wait_for()
            assert row.inner_text().split()[0] == "16"

            page.goto(f"{table.split('?')[0]}/{run.info.run_id}")
            page.reload()
            page.get_by_text("Model registry").wait_for()  # The mode for language models has no such entry.
    finally:
        server.terminate()
        assert server.wait(30) == 130
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(curves).port))


def test_a_swept_value_cannot_end_the_script():
    page = with_script("<head></head>", {"label=</script><b>": "#1f77b4"})
    assert page.count("</script>") == 1
    assert "<b>" not in page
