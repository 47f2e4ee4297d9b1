"""Bringing the JSON records of an earlier release up to today's format.

This works on plain JSON, before it is validated. A key that is missing raises, and the file then counts as damaged.
"""

from typing import Any

from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.migrations.fingerprints import upgrade_fingerprints
from gnnrun.store.spelling import GROUPS, NO_TRANSFORM

FORMAT = 3

_LABELS = {"missing_labels": None, "class_order": "sorted"}
_RECORDING = {**_LABELS, "dates": "plain", "split": "none"}
_POSITIVE = {"positive": "sorted_last"}
_TWO_CLASSES = {**_POSITIVE, "rare": False, "threshold": None}
_WITHOUT_TIMES = {"time": "none", "dates": "auto"}
_REPEATS = {"repeats": "apart"}
DEFAULTS_OF_FORMAT_1: dict[str, dict[str, Any]] = {
    # Data sets
    "UserTables": {
        **_LABELS,
        "layout": "plain",
        "split": "none",
        "edge_split": "none",
        "repeated_edges": "first",
        "label_copies": "keep",
        "row_order": "file",
        "bipartite": None,
        "source_type": None,
        "target_type": None,
        "node_features": None,
        "node_features_as": "auto",
        "node_features_by": "auto",
        "text": [],
        "tags": [],
        "preprocessing": "plain",
        "node_time": None,
        "outcomes": [],
        **_WITHOUT_TIMES,
    },
    "UserArrays": {"label_copies": "keep", "class_order": "sorted", "split_keys": "pyg"},
    "SeriesTable": {**_RECORDING, "layout": "plain", "label_copies": "keep"},
    "EventTable": _RECORDING,
    "ScanTable": {"split": "none", "label_copies": "keep", "row_order": "file"},
    "RatingTable": {**_WITHOUT_TIMES, "split": "none", "layout": "plain"},
    "Triples": {**_WITHOUT_TIMES, "split": "none", "layout": "plain", "head": None, "relation": None, "tail": None},
    "Smiles": {**_LABELS, "split": "none", "atom_features": "basic", "row_order": "file"},
    "ESOL": {"atom_features": "basic"},
    # Graphs
    "EventChain": {"super_nodes": False},
    # Models
    "GraphUNet": {"loop_weight": 1.0},
    # Splits
    "Auto": _REPEATS,
    "Public": _REPEATS,
    "Random": _REPEATS,
    "PerClass": _REPEATS,
    "KFold": _REPEATS,
    # Tasks
    "NodeTask": {**_TWO_CLASSES, "compute": "all"},
    "EdgeTask": _TWO_CLASSES,
    "GraphTask": _TWO_CLASSES,
    "ContrastTask": {**_POSITIVE, "same_view": False},
    "ClusterTask": {"same_view": False},
    "ReconstructTask": _POSITIVE,
    "WalkTask": _POSITIVE,
    "LinkTask": {"candidates": "any", "loss": "binary", "penalty": 0.005},
    "ForecastTask": {"scale": "shared", "fill": "mean", "test_stride": None, "interval": None},
    "DisaggregateTask": {"meter": "all", "test_stride": None},
}
"""For each of gnnrun's classes, the options that give the behaviour of 0.1.0. CHANGELOG.md explains them."""

_WIRING = {
    "input_map": "auto",
    "input_dropout": None,
    "dropout_at": "before",
    "feed_forward": False,
    "feed_forward_norm": "auto",
}
_STACKS = ("GCN", "Simple", "MLP", "SAGE", "GIN", "General", "MPNN", "PointNet", "GAT", "GATv2", "TypedGAT", "RGCN")
OPTIONS_SINCE_FORMAT_3: dict[tuple[str, ...], dict[str, Any]] = {
    _STACKS: {**_WIRING, "linear_head": False},
    ("FilterGNN",): _WIRING,
    ("Auto", "Public"): {"history": "rolling"},
    ("ByTime",): {"val_from": None, "history": "rolling"},
    ("BySubject",): {"fold": None},
    ("Behaviour",): {"similarity": "habits"},
    ("GraphTask",): {"window_features": "readings"},
    ("Trainer", "SampledTrainer"): {"warmup": 0},
    ("NodeTask", "EdgeTask", "GraphTask"): {"loss": "auto"},
    ("NodeTask", "EdgeTask", "ForecastTask"): {"reference": "none"},
    ("RatingTask", "ForecastTask", "DisaggregateTask", "LocateTask"): {"metric": "auto", "loss": "auto"},
    ("LinkTask", "ContrastTask", "ReconstructTask", "WalkTask", "ClusterTask"): {"metric": "auto"},
}
"""These defaults change nothing. With them, an earlier run counts as the same setting as one that is made today."""


def upgrade_record(record: dict[str, Any]) -> dict[str, Any]:
    """Changes the content of a result.json, job.json, sweep.json, search.json or winner.json, and returns it."""
    if record["format"] < 2:
        for config in _configs_in(record):
            _add_defaults_of_format_1(config)
            _keep_tasks_of_format_1(config)
    if record["format"] < 3:
        upgrade_fingerprints(record)
        _mark_winners(record)
        for config in _configs_in(record):
            _add_no_transform(config)
            _add_new_options(config)
            _follow_moved_classes(config)
    record["format"] = FORMAT
    return record


def _configs_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    holders = [record, *record.get("jobs", ()), *record.get("bases", ())]
    return [holder["config"] for holder in holders if "config" in holder]


def _add_defaults_of_format_1(config: dict[str, Any]) -> None:
    for group in ("dataset", "graph", "model", "split", "task"):
        section = config[group]
        defaults = DEFAULTS_OF_FORMAT_1.get(_built_in_class(section), {})
        for key, value in defaults.items():
            if section.get(key) is None:
                section[key] = value


def _keep_tasks_of_format_1(config: dict[str, Any]) -> None:
    """What tasks did in 0.1.0, where that takes more than filling in an option which is null."""
    task = config["task"]
    split = config["split"]
    match _built_in_class(task):
        case "LinkTask" if task.get("decoder", "auto") == "auto":
            task["decoder"] = "symmetric"
        case "DisaggregateTask":
            task.setdefault("on_above", 200.0)
        case "RatingTask" if task.get("item") is not None and _built_in_class(split) == "Auto":
            # One item's raters were always split at random.
            split["_choice_"] = "random"
            split["_target_"] = "gnnrun.data.splits.random.Random"
            split.pop("fold", None)


def _mark_winners(record: dict[str, Any]) -> None:
    """Only its command told that a sweep held a search's winner. Its seeds began with the one after the trials'."""
    if "jobs" in record and record["command"].startswith("gnnrun tune "):
        record["trial_seeds"] = [(record["jobs"][0]["config"]["seed"] - 1) % 2**32]


def _add_no_transform(config: dict[str, Any]) -> None:
    """Only a data set from outside gnnrun can hold encodings, and they did not reach the model."""
    is_built_in = bool(_built_in_class(config["dataset"]))
    config.setdefault("transform", NO_TRANSFORM | {"data_encodings": is_built_in})


def _add_new_options(config: dict[str, Any]) -> None:
    for group in ("graph", "model", "split", "task", "trainer"):
        for classes, defaults in OPTIONS_SINCE_FORMAT_3.items():
            if _built_in_class(config[group]) in classes:
                config[group] = defaults | config[group]


def _follow_moved_classes(config: dict[str, Any]) -> None:
    for group in GROUPS:
        target = config[group]["_target_"]
        config[group]["_target_"] = MOVED_CLASSES.get(target, target)


def _built_in_class(section: dict[str, Any]) -> str:
    """The name of the section's class, or nothing if it is a user's."""
    target = str(section.get("_target_"))
    return target.rpartition(".")[2] if target.startswith("gnnrun.") else ""
