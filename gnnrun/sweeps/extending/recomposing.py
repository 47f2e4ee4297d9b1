"""Changing some values of a stored job, and nothing else.

Another model brings other defaults, and an option may follow another through `${...}`. Only the config files know of
that, but they may have been edited, and gnnrun's own defaults may have moved on. So they are composed twice, for the
stored job and for the new one, and only what differs between those two is changed in the stored config.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from gnnrun.errors import InputError, listing, suggest
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.spelling import GROUPS, as_typed
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.extending.request import PICKS_FILES, Change, ConfigFiles, is_placing
from gnnrun.sweeps.overrides import final_override

NOT_AN_OVERRIDE = re.compile(r"hydra[./].*|jobs|output_dir|data_dir|config_dirs|config_file|mlflow\.tracking_uri")
FOLLOWS_OPTIONS = re.compile(r"[^$]*(\$\{(hydra:)?[\w.]+\}[^$]*)+")
"""Text whose interpolations name other options, and not the time or the environment, which are no longer the same."""
MISSING = object()

Lines = dict[str, str]
"""Overrides, by their key."""
Options = dict[str, Any]


class Before(NamedTuple):
    """A stored job's overrides, and what today's files make of them."""

    lines: Lines
    config: Config


class Recomposer:
    def __init__(self, files: ConfigFiles, code: UserCode, reporter: Reporter) -> None:
        self._files = files
        self._code = code
        self._reporter = reporter
        self._before: dict[str, Before | InputError] = {}

    def changed(self, template: Job, changes: Sequence[Change]) -> list[Job]:
        """It is several jobs only if the change is to a variant or an experiment with axes of its own."""
        name = json.dumps([template.config.to_plain(), template.overrides])
        if name not in self._before:
            try:
                self._before[name] = self._compose_stored(template)
            except InputError as error:
                self._before[name] = error
        before = self._before[name]
        if isinstance(before, InputError):
            return [self._without_files(template, changes, before)]

        keys = [change.key for change in changes]
        jobs = []
        for after in self._compose_changed(template, before.lines, changes):
            config = self._merged(template.config, before.config, after.config, keys)
            gone = template.config.flatten().keys() - config.flatten().keys()
            swept = {key: value for key, value in template.swept.items() if key not in gone} | after.swept
            jobs.append(replace(template, config=config, swept=swept, overrides=after.overrides))
        return jobs

    def _compose(self, template: Job, lines: Lines) -> list[Job]:
        return self._files.compose(template.config, list(lines.values()), self._code)

    def _compose_stored(self, template: Job) -> Before:
        lines = _lines_of(template)
        stored = template.config.flatten()
        today = self._compose(template, lines)[0].config
        files = [group for group in GROUPS if today.section(group).choice != stored[group]]
        if files:
            lines |= {group: final_override(group, stored[group]) for group in files}
            today = self._compose(template, lines)[0].config
        if not template.command and not template.typed:  # A lone run of format 1 does not say what was typed.
            differing = [key for key, value in today.flatten().items() if stored.get(key, value) != value]
            lines |= {key: final_override(key, stored[key]) for key in differing if not is_placing(key)}
            today = self._compose(template, lines)[0].config
        return Before(lines, today)

    def _compose_changed(self, template: Job, lines: Lines, changes: Sequence[Change]) -> list[Job]:
        """An option of a group, such as `model.heads`, goes along to another choice only if that has it too."""
        typed = {change.key: change.line for change in changes}
        stored = template.config.flatten()
        groups = [change.key for change in changes if change.key in GROUPS and change.value != stored[change.key]]
        doubtful = [key for key in lines if "." in key and key.partition(".")[0] in groups]
        if doubtful:
            certain = {key: line for key, line in lines.items() if key not in doubtful}
            options = self._compose(template, certain | typed)[0].config.flatten()
            lines = certain | {key: lines[key] for key in doubtful if key in options and "._" not in key}
        return self._compose(template, lines | typed)

    def _merged(self, stored_config: Config, before_config: Config, after_config: Config, keys: list[str]) -> Config:
        stored, before, after = map(_options_of, (stored_config, before_config, after_config))
        typed = {key if key.startswith("mlflow.") else ".".join(key.split(".")[:2]) for key in keys}
        replaced = [group for group in GROUPS if _class_in(before, group) != _class_in(after, group)]
        merged = {}
        kept = []
        for key in stored | after:
            was, today, new = (options.get(key, MISSING) for options in (stored, before, after))
            has_drifted = MISSING not in (was, today) and was != today and not is_placing(key)
            if key in typed or key in ("config_dirs", "config_file"):
                merged[key] = new
            elif new != today and key not in ("output_dir", "data_dir"):
                merged[key] = new
                if has_drifted and new not in (was, MISSING):
                    self._warn_of_conflict(key, was, today, new)
            elif key.partition(".")[0] in replaced and MISSING in (was, new):
                merged[key] = new
            else:
                merged[key] = was
                if has_drifted:
                    kept.append(f"{key}={as_typed(was)}")
        if kept:
            self._reporter.note(f"Today's config files differ from the sweep's. New jobs keep {listing(kept, 4)}.")
        return _config_of({key: value for key, value in merged.items() if value is not MISSING})

    def _warn_of_conflict(self, key: str, was: Any, today: Any, new: Any) -> None:
        self._reporter.warn(
            f"The sweep has {key}={as_typed(was)} where today's config files give {as_typed(today)}. Some new jobs "
            f"take {key}={as_typed(new)} from those files."
        )

    def _without_files(self, template: Job, changes: Sequence[Change], error: InputError) -> Job:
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
    named = [key for key in ("experiment", "variant") if stored[key] is not None]
    lines = {}
    for key in (*named, *typed, *job.swept):
        line = typed.get(key, "")
        follows = FOLLOWS_OPTIONS.fullmatch(line) and key not in PICKS_FILES and "._" not in key
        if NOT_AN_OVERRIDE.fullmatch(key):
            continue
        if follows or (key not in stored and line and "$" not in line):
            lines[key] = line
        elif key in stored:
            lines[key] = final_override(key, stored[key])
    return lines


def _class_in(options: Options, group: str) -> tuple[str, str]:
    return options[f"{group}._choice_"], options[f"{group}._target_"]


def _options_of(config: Config) -> Options:
    """By keys such as `model.heads`. Unlike `Config.flatten` it keeps a mapping whole, so that it can be undone."""
    plain = config.to_plain()
    options = {f"mlflow.tags.{name}": value for name, value in plain["mlflow"].pop("tags").items()}
    for key, value in plain.items():
        if key in (*GROUPS, "mlflow"):
            options |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            options[key] = value
    return options


def _config_of(options: Options) -> Config:
    plain: dict[str, Any] = {"mlflow": {"tags": {}}}
    for key, value in options.items():
        group, _, name = key.partition(".")
        if key.startswith("mlflow.tags."):
            plain["mlflow"]["tags"][name.removeprefix("tags.")] = value
        elif name:
            plain.setdefault(group, {})[name] = value
        else:
            plain[key] = value
    return Config.from_plain(plain)
