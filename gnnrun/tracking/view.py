"""A link that opens MLflow's UI on the curves of one run or sweep.

The UI can share a view: a filter, columns and charts, kept as JSON in a tag of the experiment.
"""

import json
from typing import Any

from gnnrun.store.folders import STAMP_LENGTH, RunFolder, SweepFolder
from gnnrun.tracking.content import SWEEP_TAG, curve_key
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.stores.connection import RUN_TAG

LINE_OPTIONS = {"xAxisKey": "step", "scaleType": "linear", "xAxisScaleType": "linear", "lineSmoothness": 0}
MEAN_OF_EACH_SETTING = {"aggregateFunction": "average", "groupByKeys": [{"mode": "param", "groupByData": "setting"}]}


def view_of(folder: RunFolder | SweepFolder, tracker: Tracker) -> str:
    """The part of the link after the server's address. Also tells MLflow of runs that it missed or that were killed."""
    with tracker.store.required("`gnnrun report` works without it."):
        return _share_view(folder, tracker)


def _share_view(folder: RunFolder | SweepFolder, tracker: Tracker) -> str:
    connection = tracker.connect()
    runs = [run for run in folder.runs() if run.status() not in ("not started", "damaged")]
    perhaps_killed = [RunFolder(tracker.store.output_dir / "runs" / name) for name in connection.running()]
    for run in runs + perhaps_killed:
        tracker.catch_up(run)

    key = folder.path.name[:STAMP_LENGTH].replace("-", "")
    view = json.dumps(_view(folder, runs))
    connection.client.set_experiment_tag(connection.experiment_id, f"mlflow.sharedViewState.{key}", view)
    query = f"workflowType=machine_learning&compareRunsMode=CHART&viewStateShareKey={key}"
    return f"/#/experiments/{connection.experiment_id}/runs?{query}"


def _view(folder: RunFolder | SweepFolder, runs: list[RunFolder]) -> dict[str, Any]:
    scores = _score_keys(runs)
    curve_charts = [_chart(key, "LINE", "curves") | LINE_OPTIONS for key in _curve_keys(runs)]
    score_charts = [_chart(key, "BAR", "results") for key in scores]
    view = {
        # The filter cannot go in the link: the UI would then ignore the view.
        "searchFilter": _search_filter(folder),
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": ["params.`setting`", "params.`seed`", *(f"metrics.`{key}`" for key in scores)],
        # Left alone, the UI puts its sections in alphabetical order, with the baseline before the curves.
        "compareRunSections": [_section("curves"), _section("results")],
        "compareRunCharts": curve_charts + score_charts,
        "isAccordionReordered": True,
    }
    settings = {str(run.job().setting) for run in runs}
    if len(settings) < len(runs):
        view["groupBy"] = MEAN_OF_EACH_SETTING
    return view


def _search_filter(folder: RunFolder | SweepFolder) -> str:
    if isinstance(folder, SweepFolder):
        return f"tags.`{SWEEP_TAG}` = '{folder.path.name}'"
    return f"tags.`{RUN_TAG}` = '{folder.result().id}'"


def _score_keys(runs: list[RunFolder]) -> list[str]:
    keys = []
    for run in runs:
        score = run.result().score
        if score is not None:
            keys += [f"test/{name}" for name in score.shown]
    return [*dict.fromkeys(keys), "mad"]


def _curve_keys(runs: list[RunFolder]) -> list[str]:
    keys = []
    for run in runs:
        history = run.table("history")
        if history is not None:
            keys += [curve_key(column) for column in history.columns if column != "epoch"]
    return list(dict.fromkeys(keys))


def _section(name: str) -> dict[str, Any]:
    return {"uuid": name, "name": name, "display": True, "isReordered": True, "deleted": False, "isGenerated": True}


def _chart(key: str, kind: str, section: str) -> dict[str, Any]:
    return {
        "uuid": key,
        "type": kind,
        "metricKey": key,
        "metricSectionId": section,
        "isGenerated": True,
        "deleted": False,
        "runsCountToCompare": 50,
    }
