"""Sorting finished runs by the question that they answer, so that only comparable scores are pooled.

`store.questions` says which options set the question. The runs add evidence of their own: the fingerprint of the data
as it was read, and a hash of each file. Runs of format 1 have no hashes, and go by their paths and fingerprints.
"""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.errors import listing
from gnnrun.store.questions import data_options, data_source, named_files, question, question_files, target_options
from gnnrun.store.result import Result
from gnnrun.store.spelling import spell


class Questions(NamedTuple):
    numbers: list[int]
    """One for each run, equal where the question is."""
    reasons: list[str]
    """In words, why there are several questions. Empty if there is one."""


class Content(NamedTuple):
    """Runs that agree in this certainly answer the same question. Others still may."""

    fingerprint: str
    target: str


def sort_by_question(results: list[Result]) -> Questions:
    contents = [Content(result.data_fingerprint, spell(_target(result))) for result in results]
    if len(set(contents)) <= 1:
        return Questions([0] * len(results), [])

    groups = _join_same_source(results, contents)
    changed_groups = _groups_whose_data_changed(results, groups)
    numbering: dict[Hashable, int] = {}
    numbers = []
    for group, content in zip(groups, contents, strict=True):
        # Where a file changed, only equal fingerprints can be trusted.
        key = (group, content if group in changed_groups else None)
        numbers.append(numbering.setdefault(key, len(numbering)))

    example_of_each = dict(zip(numbers, results, strict=True))
    return Questions(numbers, _reasons(list(example_of_each.values())))


def _join_same_source(results: list[Result], contents: list[Content]) -> list[Hashable]:
    """A group for each run. It joins those that read files with the same bytes, or paths not known to have changed."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and most sweeps have one data set.

    questions = [spell(_question(result)) for result in results]
    hashes = [_file_hashes(result) for result in results]
    versions = defaultdict(set)
    for asked, file_hashes in zip(questions, hashes, strict=True):
        if file_hashes:
            versions[asked].add(file_hashes)

    groups = DisjointSet(contents)
    first_with_bytes: dict[tuple[str, str], Content] = {}
    first_with_paths: dict[str, Content] = {}
    for result, content, asked, file_hashes in zip(results, contents, questions, hashes, strict=True):
        if file_hashes:
            options = spell(data_options(result.config) | _target(result))
            groups.merge(content, first_with_bytes.setdefault((file_hashes, options), content))
        if len(versions[asked]) <= 1:
            groups.merge(content, first_with_paths.setdefault(asked, content))
    return [groups[content] for content in contents]


def _groups_whose_data_changed(results: list[Result], groups: list[Hashable]) -> set[Hashable]:
    """If the very same options gave different data, a file changed between the runs."""
    fingerprints = defaultdict(set)
    for group, result in zip(groups, results, strict=True):
        fingerprints[group, data_source(result.config)].add(result.data_fingerprint)
    return {group for (group, _), found in fingerprints.items() if len(found) > 1}


def _reasons(examples: list[Result]) -> list[str]:
    """`examples` has one run of each question."""
    reasons = []
    differing = _differing_options(examples)
    if differing:
        reasons.append(f"they differ in {listing(differing)}")

    by_options = defaultdict(list)
    for result in examples:
        by_options[spell(_question(result))].append(result)
    changed = []
    for alike in by_options.values():
        if len(alike) > 1:
            changed += _changed_files(alike)
    if changed:
        reasons.append(f"the content of {listing(dict.fromkeys(changed))} changed between the runs")
    return reasons


def _differing_options(results: list[Result]) -> list[str]:
    questions = [_question(result) for result in results]
    keys = dict.fromkeys(key for options in questions for key in options)
    differing = []
    for key in keys:
        values = {str(options.get(key)) for options in questions}
        if len(values) > 1:
            differing.append(key)
    if "dataset" in differing:  # Another data set has other options, which need no mention.
        return [key for key in differing if not key.startswith("dataset.")]
    return differing


def _changed_files(results: list[Result]) -> list[str]:
    """The names of the files that changed between runs with the same options, as far as their hashes tell."""
    config = results[0].config
    files = named_files(config)
    if config.split.options.get("path"):
        files["split.path"] = Path(config.split.options["path"])
    if not files:
        return [config.dataset.choice]
    changed = []
    for key, path in files.items():
        hashes = {result.data_files[key] for result in results if key in result.data_files}
        if len(hashes) > 1:
            changed.append(path.name)
    if changed:
        return changed
    return [" or ".join(path.name for path in files.values())]


def _file_hashes(result: Result) -> str:
    keys = [key for key in question_files(result.config) if key in result.data_files]
    return spell({key: result.data_files[key] for key in keys})


def _question(result: Result) -> dict[str, Any]:
    return question(result.config) | _target(result)


def _target(result: Result) -> dict[str, Any]:
    """A loss means something else in each task, and average precision for each positive class."""
    task = result.config.task
    options = target_options(result.config)
    if result.main_metric == "loss":
        options["task"] = task.target
    if result.main_metric == "average_precision" and task.options.get("positive") is not None:
        options["task.positive"] = task.options["positive"]
    return options
