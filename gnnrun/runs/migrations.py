"""Bringing what an earlier release stored up to today's format, in memory. The files stay as they are."""

from typing import Any

from gnnrun.runs.job import Config

FORMAT = 2

_LABELS = {"missing_labels": None, "class_order": "sorted"}
_RECORDING = _LABELS | {"dates": "plain", "split": "none"}
_POSITIVE = {"positive": "sorted_last"}
_REPEATS = {"repeats": "apart"}
DEFAULTS_OF_FORMAT_1: dict[str, dict[str, Any]] = {
    "UserTables": _LABELS
    | {
        "layout": "plain",
        "split": "none",
        "edge_split": "none",
        "repeated_edges": "first",
        "label_copies": "keep",
        "row_order": "file",
        "bipartite": None,
        "source_type": None,
        "target_type": None,
    },
    "UserArrays": {"label_copies": "keep", "class_order": "sorted"},
    "SeriesTable": _RECORDING | {"layout": "plain", "label_copies": "keep"},
    "EventTable": _RECORDING,
    "ScanTable": {"split": "none", "label_copies": "keep", "row_order": "file"},
    "RatingTable": {"split": "none", "layout": "plain"},
    "Triples": {"split": "none", "layout": "plain", "head": None, "relation": None, "tail": None},
    "Smiles": _LABELS | {"split": "none", "atom_features": "basic", "row_order": "file"},
    "ESOL": {"atom_features": "basic"},
    **dict.fromkeys(("Auto", "Public", "Random", "PerClass", "KFold"), _REPEATS),
    **dict.fromkeys(("NodeTask", "EdgeTask", "GraphTask", "ContrastTask", "ReconstructTask", "WalkTask"), _POSITIVE),
    "LinkTask": {"candidates": "any"},
    "ForecastTask": {"scale": "shared", "fill": "mean", "test_stride": None},
    "DisaggregateTask": {"meter": "all", "test_stride": None},
}
"""For each of gnnrun's classes, the options that give the behaviour of 0.1.0. CHANGELOG.md explains them."""


def upgrade_record(record: dict[str, Any]) -> dict[str, Any]:
    """`record` is the content of result.json, sweep.json, search.json or winner.json."""
    if record["format"] == 1:
        for job in (record, *record.get("jobs", ()), *record.get("bases", ())):
            if "config" in job:
                _keep_the_defaults_of_format_1(job["config"])
    return record | {"format": FORMAT}


def upgrade_preprocessing(saved: dict[str, Any]) -> dict[str, Any]:
    """`saved` is the content of preprocessing.pt, which has no format number: what it lacks tells its age."""
    objective = saved["fitted"].get("objective", {})
    if "classes" in objective:
        objective.setdefault("positive", 1 if len(objective["classes"]) == 2 else None)
    return saved


def _keep_the_defaults_of_format_1(config: Config) -> None:
    for group in ("dataset", "split", "task"):
        section = config[group]
        for key, value in DEFAULTS_OF_FORMAT_1.get(_own_class(section), {}).items():
            if section.get(key) is None:
                section[key] = value
    task, split = config["task"], config["split"]
    if _own_class(task) == "LinkTask" and task.get("decoder", "auto") == "auto":
        task["decoder"] = "symmetric"
    if _own_class(task) == "DisaggregateTask":
        task.setdefault("on_above", 200.0)
    if _own_class(task) == "RatingTask" and task.get("item") is not None and _own_class(split) == "Auto":
        # One item's raters were always split at random.
        split |= {"_choice_": "random", "_target_": "gnnrun.data.splits.Random"}
        split.pop("fold", None)


def _own_class(section: dict[str, Any]) -> str:
    target = str(section.get("_target_"))
    return target.rpartition(".")[2] if target.startswith("gnnrun.") else ""
