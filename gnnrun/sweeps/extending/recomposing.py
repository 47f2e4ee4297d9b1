"""Changing some values of a stored job, and nothing else.

Another model brings other defaults, and an option may follow another through `${...}`. Only the config files know of
that, but they may have been edited, and gnnrun's own defaults may have moved on. So they are composed twice, for the
stored job and for the new one, and only what differs between those two is changed in the stored config.
"""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from gnnrun.errors import InputError, suggest
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.settings import CONFIG_SOURCES, FOLDERS, NAMING, is_bookkeeping, training_options
from gnnrun.store.spelling import GROUPS
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.extending.merging import merge
from gnnrun.sweeps.extending.request import PICKS_FILES, Change, ConfigFiles
from gnnrun.sweeps.overrides import final_override

OF_THE_COMMAND = re.compile(r"hydra[./].*|jobs|mlflow\.tracking_uri")
"""Keys that held for the stored job's command alone. They are in no config."""
FOLLOWS_OPTIONS = re.compile(r"[^$]*(\$\{(hydra:)?[\w.]+\}[^$]*)+")
"""Text whose interpolations name other options, and not the time or the environment, which are no longer the same."""

Lines = dict[str, str]
"""Overrides, by their key."""


class Baseline(NamedTuple):
    """A stored job's overrides, and what today's files make of them."""

    lines: Lines
    config: Config


class Recomposer:
    def __init__(self, files: ConfigFiles, code: UserCode, reporter: Reporter) -> None:
        self._files = files
        self._code = code
        self._reporter = reporter
        self._baselines: dict[str, Baseline | InputError] = {}

    def changed(self, template: Job, changes: list[Change]) -> list[Job]:
        """It is several jobs only if the change is to a variant or an experiment with axes of its own."""
        baseline = self._baseline(template)
        if isinstance(baseline, InputError):
            return [self._changed_without_files(template, changes, baseline)]

        keys = [change.key for change in changes]
        jobs = []
        for after in self._compose_changed(template, baseline.lines, changes):
            config = merge(template.config, baseline.config, after.config, keys, self._reporter)
            gone = template.config.flatten().keys() - config.flatten().keys()
            swept = {key: value for key, value in template.swept.items() if key not in gone}
            jobs.append(replace(template, config=config, swept=swept | after.swept, overrides=after.overrides))
        return jobs

    def recover_override(self, job: Job, key: str, typed: list[Change]) -> str | None:
        """The job's value of a key that no config keeps: a group of the user's own, or one that serves only `${...}`.

        The files may have been edited, so today's value and the typed ones are tried against the options they decide.
        """
        baseline = self._baseline(job)
        if isinstance(baseline, InputError):
            return None
        today = self._files.value_of(key, job.config, list(baseline.lines.values()), self._code)
        lines = [change.line for change in typed]
        if today is not None:
            lines.insert(0, final_override(key, today))
        outcomes = [training_options(self._config(job, baseline.lines | {key: line})) for line in lines]
        outcomes.append(training_options(baseline.config))

        names = {name for outcome in outcomes for name in outcome}
        decided = [name for name in names if any(outcome.get(name) != outcomes[0].get(name) for outcome in outcomes)]
        if today is None and not decided:
            return None
        stored = training_options(job.config)
        for line, outcome in zip(lines, outcomes, strict=False):
            if all(outcome.get(name) == stored.get(name) for name in decided):
                return line
        return None

    def _compose(self, template: Job, lines: Lines) -> list[Job]:
        return self._files.compose(template.config, list(lines.values()), self._code)

    def _config(self, template: Job, lines: Lines) -> Config:
        return self._compose(template, lines)[0].config

    def _baseline(self, template: Job) -> Baseline | InputError:
        """The error says why today's files cannot give the stored job."""
        name = json.dumps([template.config.to_plain(), template.overrides])
        if name not in self._baselines:
            try:
                self._baselines[name] = self._compose_stored(template)
            except InputError as error:
                self._baselines[name] = error
        return self._baselines[name]

    def _compose_stored(self, template: Job) -> Baseline:
        lines = _lines_of(template)
        stored = template.config.flatten()
        today = self._config(template, lines)
        for _ in range(2):  # Choosing the data set may change the default of another group.
            chosen_otherwise = [group for group in GROUPS if today.section(group).choice != stored[group]]
            if chosen_otherwise:
                lines |= {group: final_override(group, stored[group]) for group in chosen_otherwise}
                today = self._config(template, lines)
        if not template.command and not template.typed:  # A lone run of format 1 does not say what was typed.
            differing = [key for key, value in today.flatten().items() if stored.get(key, value) != value]
            lines |= {key: final_override(key, stored[key]) for key in differing if not is_bookkeeping(key)}
            today = self._config(template, lines)
        return Baseline(lines, today)

    def _compose_changed(self, template: Job, lines: Lines, changes: list[Change]) -> list[Job]:
        """An option of a group, such as `model.heads`, goes along to another choice only if that has it too."""
        typed = {change.key: change.line for change in changes}
        stored = template.config.flatten()
        groups = [change.key for change in changes if change.key in GROUPS and change.value != stored[change.key]]
        of_old_choices = {key: line for key, line in lines.items() if "." in key and key.partition(".")[0] in groups}
        if of_old_choices:
            lines = {key: line for key, line in lines.items() if key not in of_old_choices}
            options = self._config(template, lines | typed).flatten()
            lines |= {key: line for key, line in of_old_choices.items() if key in options and not _names_a_class(key)}
        return self._compose(template, lines | typed)

    def _changed_without_files(self, template: Job, changes: list[Change], error: InputError) -> Job:
        """More seeds, or other values of its options, can do without the files."""
        stored = template.config.flatten()
        for change in changes:
            if change.key not in stored and not change.key.startswith("mlflow.tags."):
                raise InputError(f"{change.key} is not an option of this sweep. {suggest(change.key, list(stored))}")
            if (change.key in PICKS_FILES and change.value != stored[change.key]) or "${" in str(change.value):
                raise InputError(
                    f"{change.line} needs the sweep's config files: {error.args[0]} If they have moved, name them with "
                    "--config-dir FOLDER or FILE.yaml."
                )
        self._reporter.warn(
            f"The sweep's config files cannot be read: {error.args[0]} New jobs copy the stored options, so one "
            "that followed another through ${...} keeps its value."
        )
        return template.with_values({change.key: change.value for change in changes if change.key not in PICKS_FILES})


def _lines_of(job: Job) -> Lines:
    """Its overrides, with the values of its config: there paths are absolute, and classes have been vetted."""
    stored = job.config.flatten()
    typed = {line.partition("=")[0].lstrip("+~"): line for line in job.overrides}
    named = [key for key in NAMING if stored[key] is not None]
    if stored.get("dataset.time") == "none":  # A run of 0.1.0 ignored a column that is taken unasked today.
        named.append("dataset.time")
    lines = {}
    for key in (*named, *typed, *job.swept):
        if OF_THE_COMMAND.fullmatch(key) or key in (*FOLDERS, *CONFIG_SOURCES):
            continue
        line = typed.get(key, "")
        may_follow = key not in PICKS_FILES and not _names_a_class(key)
        if may_follow and FOLLOWS_OPTIONS.fullmatch(line):
            lines[key] = line
        elif key in stored:
            lines[key] = final_override(key, stored[key])
        elif line and "$" not in line:
            lines[key] = line
    return lines


def _names_a_class(key: str) -> bool:
    """As `model._target_`, `model._choice_` and `model.conv` do."""
    return "._" in key or key == "model.conv"
