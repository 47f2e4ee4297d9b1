"""MLflow's own server, with a few lines added to its page. It is the `mlflow.app` plugin that `gnnrun ui` starts.

MLflow keeps some settings in the browser alone, where no link can reach them. Left alone, a browser opens each run in
the mode for language models, gives a quarter of the window to a chat panel, and draws groups in near-equal blues.
"""

import json
import os
from pathlib import Path
from typing import Any

COLOURS_VARIABLE = "GNNRUN_UI_COLOURS"
SCRIPT = """<script>
const unlessChosen = (key, value) => localStorage.getItem(key) ?? localStorage.setItem(key, JSON.stringify(value));
unlessChosen("mlflow.workflowType_v1", "machine_learning");
unlessChosen("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", true);
const colours = JSON.parse(localStorage.getItem("experimentRunColors") ?? "{}");
localStorage.setItem("experimentRunColors", JSON.stringify({...colours, ...COLOURS}));
</script>"""


def create_app() -> Any:
    from mlflow.server import app
    from mlflow.server.fastapi_app import create_fastapi_app

    colours = json.loads(os.environ.get(COLOURS_VARIABLE, "{}"))
    page = with_script(Path(app.static_folder, "index.html").read_text(encoding="utf-8"), colours)
    index, _ = app.url_map.bind("").match("/")
    app.view_functions[index] = lambda: page
    return create_fastapi_app(app)


def with_script(page: str, colours: dict[str, str]) -> str:
    """The keys of `colours` hold the user's values, which must not be able to end the script."""
    script = SCRIPT.replace("COLOURS", json.dumps(colours).replace("<", "\\u003c"))
    return page.replace("</head>", f"{script}</head>", 1)
