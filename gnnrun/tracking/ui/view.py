"""Links that open MLflow's UI on the curves and the table of one run or sweep.

The UI can share a view: a filter, columns and charts, kept as JSON in a tag of the experiment.
"""

import json
from dataclasses import dataclass
from typing import Any

from gnnrun.errors import InputError
from gnnrun.store.folders import STAMP_LENGTH, RunFolder, SweepFolder
from gnnrun.store.job import Job
from gnnrun.store.result import Score
from gnnrun.tracking.content import (
    COLOUR_TAG,
    SETTING_TAG,
    SWEEP_TAG,
    as_key,
    curve_key,
    experiment_of,
    labels_of,
    setting_of,
)
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.stores.connection import RUN_TAG, Connection

FOR_MODEL_TRAINING = "workflowType=machine_learning"
LINE_OPTIONS = {"xAxisKey": "step", "scaleType": "linear", "xAxisScaleType": "linear", "lineSmoothness": 0}
MEAN_OF_EACH_SETTING = {"aggregateFunction": "average", "groupByKeys": [{"mode": "tag", "groupByData": SETTING_TAG}]}
OWN_TITLE = {"nodeLevelSystemMetricConfiguration": {"type": "node"}}
"""The page of runs shows a line chart's own title only with this. Any other is titled with its key, and cut short."""
NAME_COLUMN = "attributes.`Run Name`"
ROWS_IN_VIEW = 12
ROOM_FOR_GROUPS = 5000
"""In characters. The whole view must fit in a tag of 20,000."""
CHART_HEIGHT = 360
"""With it, the first row of charts fits on a screen of 1,366 by 768 pixels."""


@dataclass(frozen=True)
class View:
    links: list[tuple[str, str]]
    """What each link shows, and its part after the server's address."""
    colours: dict[str, str]
    """Of each group of runs, by the UI's name for it."""


@dataclass(frozen=True)
class _Shown:
    """A run, as its sweep has it now."""

    run: RunFolder
    job: Job
    labels: dict[str, str]


def view_of(folder: RunFolder | SweepFolder, tracker: Tracker) -> View:
    """Also tells MLflow of runs that it missed or that were killed."""
    by_experiment: dict[str, list[_Shown]] = {}
    for shown in _runs_of(folder):
        by_experiment.setdefault(experiment_of(shown.job.config), []).append(shown)
    if not by_experiment:
        raise InputError(f"{folder.path} has no run to show. `gnnrun resume` trains what is missing or damaged.")

    view = View([], {})
    for experiment, runs in by_experiment.items():
        with tracker.store.required("`gnnrun report` works without it."):
            connection = tracker.connect(experiment)
            _bring_up_to_date(runs, tracker, connection, is_sweep=isinstance(folder, SweepFolder))
            links = _share(folder, runs, connection)
        suffix = f" in {experiment}" if len(by_experiment) > 1 else ""
        view.links.extend((f"{name}{suffix}", link) for name, link in links.items())
        view.colours.update({_group_name(shown): shown.labels[COLOUR_TAG] for shown in runs})
    return view


def _runs_of(folder: RunFolder | SweepFolder) -> list[_Shown]:
    if isinstance(folder, RunFolder):
        result = folder.result()
        return [_Shown(folder, result.job, labels_of(result.job, result.sweep, result.setting))]
    numbers: dict[str, int] = {}
    runs = []
    for planned in folder.plan():
        number = numbers.setdefault(setting_of(planned.job), len(numbers))
        if planned.run.status() not in ("not started", "damaged"):
            runs.append(_Shown(planned.run, planned.job, labels_of(planned.job, folder.path.name, number)))
    return runs


def _bring_up_to_date(runs: list[_Shown], tracker: Tracker, connection: Connection, is_sweep: bool) -> None:
    """Runs of format 1, and those that joined their sweep later, get the labels that the view goes by."""
    for name in connection.running():
        tracker.catch_up(RunFolder(tracker.store.output_dir / "runs" / name))
    for shown in runs:
        tracker.catch_up(shown.run, shown.labels if is_sweep else None)


def _share(folder: RunFolder | SweepFolder, runs: list[_Shown], connection: Connection) -> dict[str, str]:
    key = folder.path.name[:STAMP_LENGTH].replace("-", "")
    # Only a server of gnnrun's own can give a group a colour. On another, each run has that of its setting.
    is_grouped = len({setting_of(shown.job) for shown in runs}) < len(runs) and not connection.store.is_server
    state = _table(folder, runs) | _charts(runs) | (_groups(runs) if is_grouped else {})
    connection.client.set_experiment_tag(connection.experiment_id, f"mlflow.sharedViewState.{key}", json.dumps(state))

    page = f"/#/experiments/{connection.experiment_id}/runs"
    table = f"{page}?{FOR_MODEL_TRAINING}&viewStateShareKey={key}"
    links = {"Curves": f"{table}&compareRunsMode=CHART", "Table": table}
    known = connection.find_run(folder.result().id) if isinstance(folder, RunFolder) else None
    if known is not None:
        links["Run"] = f"{page}/{known.info.run_id}?{FOR_MODEL_TRAINING}"
    return links


def _table(folder: RunFolder | SweepFolder, runs: list[_Shown]) -> dict[str, Any]:
    options = dict.fromkeys(key for shown in runs for key in shown.job.setting) or ["model", "dataset"]
    columns = [f"params.`{as_key(key)}`" for key in options]
    columns += [f"metrics.`{as_key(key)}`" for key in _score_keys(runs)]
    columns.append("tags.`gnnrun.diagnosis`")
    return {
        # The filter cannot go in the link: the UI would then ignore the view.
        "searchFilter": _search_filter(folder),
        "orderByKey": "attributes.start_time",
        "orderByAsc": True,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": columns,
        "columnOrder": [NAME_COLUMN, *columns],
        "columnWidths": {NAME_COLUMN: 260} | {column: _width(column) for column in columns},
    }


def _width(column: str) -> int:
    """In pixels, to fit its heading."""
    heading = column.split("`")[1]
    return max(40 + 7 * len(heading), 100 if column.startswith("params") else 130)


def _charts(runs: list[_Shown]) -> dict[str, Any]:
    """A chart is a third as wide as the page, so its title is short."""
    curves = _curve_columns(runs)
    first = [column for column in _first_curves(runs) if column in curves]
    charts = [_line(column, "Curves") for column in first]
    charts += [_chart(as_key(key), _title(key), "BAR", "Scores") for key in _score_keys(runs)]
    charts += [_line(column, "More curves") for column in curves if column not in first]
    return {
        # Left alone, the UI puts its sections in alphabetical order, with the baseline before the curves.
        "compareRunSections": [_section(name) for name in dict.fromkeys(chart["metricSectionId"] for chart in charts)],
        "compareRunCharts": charts,
        "isAccordionReordered": True,
    }


def _groups(runs: list[_Shown]) -> dict[str, Any]:
    """The list of groups is the charts' legend, so they are closed if they would not all be in view."""
    names = list(dict.fromkeys(_group_name(shown) for shown in runs))
    closed = [] if len(names) + len(runs) <= ROWS_IN_VIEW else names[: ROOM_FOR_GROUPS // max(map(len, names))]
    return {"groupBy": MEAN_OF_EACH_SETTING, "groupsExpanded": dict.fromkeys(closed, False)}


def _group_name(shown: _Shown) -> str:
    return f"tag.{SETTING_TAG}.{shown.labels[SETTING_TAG]}"


def _search_filter(folder: RunFolder | SweepFolder) -> str:
    if isinstance(folder, SweepFolder):
        return f"tags.`{SWEEP_TAG}` = '{folder.path.name}'"
    return f"tags.`{RUN_TAG}` = '{folder.result().id}'"


def _scores(runs: list[_Shown]) -> list[Score]:
    scores = [shown.run.result().score for shown in runs]
    return [score for score in scores if score is not None]


def _score_keys(runs: list[_Shown]) -> list[str]:
    keys = [f"test/{name}" for score in _scores(runs) for name in score.shown]
    return [*dict.fromkeys(keys), "mad"]


def _first_curves(runs: list[_Shown]) -> list[str]:
    """The score that picks the best epoch, MAD and the loss."""
    columns = [f"val/{score.name}" for score in _scores(runs)]
    return list(dict.fromkeys([*columns, "mad", "train/loss"]))


def _curve_columns(runs: list[_Shown]) -> list[str]:
    columns = []
    for shown in runs:
        history = shown.run.table("history")
        if history is not None:
            columns += [column for column in history.columns if column != "epoch"]
    return list(dict.fromkeys(columns))


def _title(name: str) -> str:
    return "MAD" if name == "mad" else name.replace("/", " ")


def _section(name: str) -> dict[str, Any]:
    flags = {"display": True, "isReordered": True, "deleted": False, "isGenerated": True}
    return {"uuid": name, "name": name, "columns": 2 if name == "Scores" else 3, "cardHeight": CHART_HEIGHT, **flags}


def _line(column: str, section: str) -> dict[str, Any]:
    return _chart(curve_key(column), _title(column), "LINE", section) | LINE_OPTIONS | OWN_TITLE


def _chart(key: str, title: str, kind: str, section: str) -> dict[str, Any]:
    return {
        "uuid": key,
        "type": kind,
        "metricKey": key,
        "displayName": title,
        "metricSectionId": section,
        "isGenerated": True,
        "deleted": False,
        "runsCountToCompare": 50,
    }
