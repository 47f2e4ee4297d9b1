"""What question a config asks: the data, and what is predicted of it.

Only runs that answer the same question may be averaged or compared. How the data is read, and which graph a node task
runs on, are part of the answer. Options are known here by their names, because stored runs are judged without
importing their classes, which may be a stranger's.
"""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from gnnrun.store.config import Config
from gnnrun.system.patterns import matching_files

WHICH_DATA = (
    *("name", "args", "home", "house", "houses", "graph_id", "user", "item", "rating", "head", "relation", "tail"),
    *("label", "edge_label", "label_type", "missing", "missing_labels", "split", "edge_split"),
)
"""Data set options that pick the data or the target."""
WHICH_LINKS = ("source", "target", "bipartite", "source_type", "target_type", "edge_type")
"""Data set options that do so where edges are what is predicted."""
WHICH_TARGET = ("item", "horizon", "channel", "candidates", "test_stride")
"""Task options that pick the target."""
GRAPH_FILES = ("edges", "distances", "positions")
FEATURE_FILES = ("node_features",)
FINGERPRINTED_SPLITS = (".FromFile", ".ByScaffold")
"""What these follow, a file or the order of the rows, is part of a run's fingerprint."""
EDGE_TASKS = ("gnnrun.tasks.links.link.", "gnnrun.tasks.edge.", "gnnrun.tasks.in_time.")


def question(config: Config) -> dict[str, Any]:
    """The options that set the question. Two runs that agree in them can still differ in the files' content."""
    options: dict[str, Any] = {"dataset": config.dataset.choice}
    for key in question_files(config):
        options[f"dataset.{key}"] = config.dataset.options[key]
    options.update(data_options(config))
    options.update(target_options(config))
    return options


def data_source(config: Config) -> str:
    """Equal for configs that must give the same fingerprint, for as long as no file changes."""
    split = config.split
    of_the_split = None
    if split.target.endswith(FINGERPRINTED_SPLITS):
        of_the_split = [split.target, *(split.options.get(key) for key in ("path", "id", "column"))]
    shared_columns = config.graph.options.get("columns")
    return json.dumps([config.dataset.to_plain(), of_the_split, shared_columns], sort_keys=True)


def named_files(config: Config) -> dict[str, Path]:
    """The files and folders that the data set's options name. The command line has made their paths absolute."""
    paths = {key: Path(value) for key, value in config.dataset.options.items() if isinstance(value, str)}
    return {key: path for key, path in paths.items() if path.is_absolute()}


def hash_files(config: Config) -> dict[str, str]:
    """A hash of each of `named_files`. What cannot be read is left out, for the data set to report."""
    hashes = {}
    for key, path in named_files(config).items():
        with contextlib.suppress(OSError):
            digests = [_digest(file) for file in _files_at(path)]
            if digests:
                hashes[key] = hashlib.sha256(b"".join(digests)).hexdigest()[:32]
    return hashes


def question_files(config: Config) -> list[str]:
    """The options that name a file of the question. The graph's files are such only if edges are predicted.

    A file of features is part of the answer.
    """
    keys = sorted(key for key in named_files(config) if key not in FEATURE_FILES)
    beside_the_graph = [key for key in keys if key not in GRAPH_FILES]
    if _predicts_edges(config) or not beside_the_graph:
        return keys
    return beside_the_graph


def data_options(config: Config) -> dict[str, Any]:
    """The data set's options, other than files, that make it other data."""
    dataset = config.dataset
    files = named_files(config)
    is_generated = "graph_seed" in dataset.options
    may_be_generated = not dataset.is_built_in and not files
    picking = WHICH_DATA + WHICH_LINKS if _predicts_edges(config) else WHICH_DATA

    options = {}
    for key, value in sorted(dataset.options.items()):
        if value is None or key.startswith("_") or key in files:
            continue
        if is_generated or may_be_generated or key in picking:
            options[f"dataset.{key}"] = value
    return options


def target_options(config: Config) -> dict[str, Any]:
    """The task's options that change what is predicted. Tasks that score the same labels ask the same."""
    task = config.task
    options = {f"task.{key}": task.options[key] for key in WHICH_TARGET if task.options.get(key) is not None}
    if config.split.options.get("history") == "frozen":  # What an example may see is part of the question.
        options["split.history"] = "frozen"
    if task.target.startswith(EDGE_TASKS):
        options["task"] = task.target
    return options


def _predicts_edges(config: Config) -> bool:
    """A user's own task is assumed to."""
    task = config.task
    return not task.is_built_in or task.target.startswith(EDGE_TASKS) or task.options.get("hold_out") == "links"


def _files_at(path: Path) -> list[Path]:
    """A folder stands for the files directly inside it, and a pattern for those that match it."""
    if not path.exists():
        return matching_files(path)
    candidates = sorted(path.iterdir()) if path.is_dir() else [path]
    return [candidate for candidate in candidates if candidate.is_file()]


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
