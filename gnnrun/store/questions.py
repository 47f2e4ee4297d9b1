"""Which runs answer the same question, so that their scores may be pooled and compared.

The question is the data and what is predicted of it. How the data is read, and which graph a node task runs on, are
part of the answer.
"""

import contextlib
import hashlib
import json
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.errors import listing
from gnnrun.store.config import Config
from gnnrun.store.result import Result
from gnnrun.store.spelling import spell

WHICH_DATA = (
    *("name", "home", "house", "houses", "graph_id", "user", "item", "rating", "head", "relation", "tail"),
    *("label", "edge_label", "label_type", "missing", "missing_labels", "split", "edge_split"),
)
"""Data set options that pick the data or the target."""
WHICH_LINKS = ("source", "target", "bipartite", "source_type", "target_type", "edge_type")
"""Those that do so where edges are what is predicted."""
WHICH_TARGET = ("item", "horizon", "channel", "candidates", "test_stride")
GRAPH_FILES = ("edges", "distances", "positions")
EDGE_TASKS = ("gnnrun.tasks.links.link.", "gnnrun.tasks.edge.")


class Questions(NamedTuple):
    """A number for each run, equal where the question is, and in words why there are several."""

    numbers: list[int]
    reasons: list[str]


def named_files(config: Config) -> dict[str, Path]:
    """The files and folders that the data set's options name. The command line makes their paths absolute."""
    paths = {key: Path(value) for key, value in config.dataset.options.items() if isinstance(value, str)}
    return {key: path for key, path in paths.items() if path.is_absolute()}


def hash_files(config: Config) -> dict[str, str]:
    """A folder stands for the files directly inside it. What cannot be read is left for the data set to report."""
    hashes = {}
    for key, path in named_files(config).items():
        with contextlib.suppress(OSError):
            files = [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
            if files:
                hashes[key] = hashlib.sha256(b"".join(map(_file_digest, files))).hexdigest()[:32]
    return hashes


def predicts_edges(config: Config) -> bool:
    """A user's own task is assumed to."""
    task = config.task
    is_own = not task.is_built_in
    return is_own or task.target.startswith(EDGE_TASKS) or task.options.get("hold_out") == "links"


def question(config: Config) -> dict[str, Any]:
    """The options that set the question. Two runs that agree in them can still differ in the files' content."""
    files = {f"dataset.{key}": config.dataset.options[key] for key in _question_files(config)}
    return {"dataset": config.dataset.choice} | files | _data_options(config) | _target_options(config)


def sort_by_question(results: list[Result]) -> Questions:
    """For finished runs. Those of format 1 have no hashes of files, and go by their paths and fingerprints."""
    contents = [(result.data_fingerprint, spell(_target_of(result))) for result in results]
    if len(set(contents)) <= 1:
        return Questions([0] * len(results), [])
    groups = _join(results, contents)
    # The same options gave different data, so a file changed, and only equal fingerprints can be trusted.
    fingerprints = defaultdict(set)
    for group, result in zip(groups, results, strict=True):
        fingerprints[group, json.dumps(result.config.dataset.to_plain(), sort_keys=True)].add(result.data_fingerprint)
    changed = {group for (group, _), found in fingerprints.items() if len(found) > 1}
    keys = [(group, content if group in changed else None) for group, content in zip(groups, contents, strict=True)]
    numbering = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    numbers = [numbering[key] for key in keys]
    return Questions(numbers, _reasons(list(dict(zip(numbers, results, strict=True)).values())))


def _join(results: list[Result], contents: list[tuple[str, str]]) -> list[Hashable]:
    """Joins runs that read the same record, files with the same bytes, or paths not known to have changed."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and most sweeps have one data set.

    places = [spell(question(result.config) | _target_of(result)) for result in results]
    hashes = list(map(_hashes_of, results))
    versions = defaultdict(set)
    for place, found in zip(places, hashes, strict=True):
        if found:
            versions[place].add(found)
    joined = DisjointSet(contents)
    first_with: dict[tuple[str, ...], tuple[str, str]] = {}
    for result, content, place, found in zip(results, contents, places, hashes, strict=True):
        if found:
            key = (found, spell(_data_options(result.config) | _target_of(result)))
            joined.merge(content, first_with.setdefault(key, content))
        if len(versions[place]) <= 1:
            joined.merge(content, first_with.setdefault((place,), content))
    return [joined[content] for content in contents]


def _reasons(examples: list[Result]) -> list[str]:
    """From one run of each question."""
    if len(examples) < 2:
        return []
    asked = [question(result.config) | _target_of(result) for result in examples]
    keys = dict.fromkeys(key for options in asked for key in options)
    differing = [key for key in keys if len({str(options.get(key)) for options in asked}) > 1]
    if "dataset" in differing:
        differing = [key for key in differing if not key.startswith("dataset.")]
    reasons = [f"they differ in {listing(differing)}"] if differing else []
    alike = defaultdict(list)
    for options, result in zip(asked, examples, strict=True):
        alike[spell(options)].append(result)
    changed = dict.fromkeys(name for runs in alike.values() if len(runs) > 1 for name in _changed_files(runs))
    if changed:
        reasons.append(f"the content of {listing(changed)} changed between the runs")
    return reasons


def _changed_files(runs: list[Result]) -> list[str]:
    files = named_files(runs[0].config)
    known = [key for key in files if len({run.data_files.get(key) for run in runs} - {None}) > 1]
    if known:
        return [files[key].name for key in known]
    return [" or ".join(path.name for path in files.values()) or runs[0].config.dataset.choice]


def _hashes_of(result: Result) -> str:
    hashes = result.data_files
    return spell({key: hashes[key] for key in _question_files(result.config) if key in hashes})


def _question_files(config: Config) -> list[str]:
    keys = sorted(named_files(config))
    if predicts_edges(config):
        return keys
    return [key for key in keys if key not in GRAPH_FILES] or keys


def _data_options(config: Config) -> dict[str, Any]:
    """Every option of a generated data set makes other data, and so may any of a user's class that names no file."""
    section = config.dataset
    is_own = not section.is_built_in
    picking = WHICH_DATA + WHICH_LINKS if predicts_edges(config) else WHICH_DATA
    all_count = "graph_seed" in section.options or (is_own and not named_files(config))
    return {
        f"dataset.{key}": value
        for key, value in sorted(section.options.items())
        if value is not None and not key.startswith("_") and key not in named_files(config)
        if all_count or key in picking
    }


def _target_options(config: Config) -> dict[str, Any]:
    """Tasks that score the same labels, such as `node` and `contrast`, ask the same."""
    task = config.task
    options = {f"task.{key}": task.options[key] for key in WHICH_TARGET if task.options.get(key) is not None}
    if task.target.startswith(EDGE_TASKS):
        options["task"] = task.target
    return options


def _target_of(result: Result) -> dict[str, Any]:
    """A loss means something else in each task, and average precision for each positive class."""
    task, metric = result.config.task, result.main_metric
    options = _target_options(result.config)
    if metric == "loss":
        options["task"] = task.target
    if metric == "average_precision" and task.options.get("positive") is not None:
        options["task.positive"] = task.options["positive"]
    return options


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
