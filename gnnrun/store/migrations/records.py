"""Bringing the JSON records of an earlier release up to today's format."""

from typing import Any

from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.migrations.fingerprints import upgrade_fingerprints
from gnnrun.store.spelling import GROUPS

FORMAT = 3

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
    if record["format"] < 3:
        upgrade_fingerprints(record)
    jobs = (record, *record.get("jobs", ()), *record.get("bases", ()))
    for config in (job["config"] for job in jobs if "config" in job):
        if record["format"] < 2:
            _keep_the_defaults_of_format_1(config)
        if record["format"] < 3:
            _follow_moved_classes(config)
    return record | {"format": FORMAT}


def _keep_the_defaults_of_format_1(config: dict[str, Any]) -> None:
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
        split |= {"_choice_": "random", "_target_": "gnnrun.data.splits.random.Random"}
        split.pop("fold", None)


def _follow_moved_classes(config: dict[str, Any]) -> None:
    for group in GROUPS:
        target = config[group]["_target_"]
        config[group]["_target_"] = MOVED_CLASSES.get(target, target)


def _own_class(section: dict[str, Any]) -> str:
    target = str(section.get("_target_"))
    return target.rpartition(".")[2] if target.startswith("gnnrun.") else ""
