"""Merging the settings of several files, of which a later one wins."""

import enum
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from gnnrun.cli.config.files.catalogue import BUILT_IN
from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.files.sweeping import PARAMS, axis_of, is_sweep, lines_of_variant
from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.setting import Keys, Setting, has, put
from gnnrun.store.spelling import GROUPS

LAUNCHER = "hydra/launcher"
TRACKING_URI = "mlflow.tracking_uri"
VARIABLES = "hydra.job.env_set"
TAGS = "mlflow.tags"
ONLY_IN_FILES = ("variants", "model_task", "model_for_task")
SEARCH_OPTIONS = ("trials", "reruns", "each")


class Role(enum.Enum):
    """Why a file is read. One that another file includes has the role of that file."""

    GROUP = enum.auto()
    EXPERIMENT = enum.auto()
    PRIMARY = enum.auto()


class Layer(NamedTuple):
    role: Role
    settings: list[Setting]
    """With their full keys."""
    choices: dict[str, Setting]


@dataclass
class Composition:
    """What one combination of config files says, before the command line sets any value. Nothing is resolved yet."""

    choices: dict[str, Any]
    """The name of each group's file. That of `experiment` may be None."""
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[str, Setting] = field(default_factory=dict)
    """The values and choices that come from the user's own files."""
    built_in_keys: list[str] = field(default_factory=list)
    """Those that gnnrun's own files set. For gnnrun's classes, they are all the options that there are."""
    axes: dict[str, Argument] = field(default_factory=dict)
    variants: dict[str, list[Argument]] = field(default_factory=dict)
    session: dict[str, Setting] = field(default_factory=dict)
    """What holds for the whole command and is no part of a job's config, such as `jobs` and all under `hydra`."""
    interpolations: list[str] = field(default_factory=list)
    """All that the files hold, also those of options that have since been replaced."""

    def is_set_by_primary(self, key: str) -> bool:
        return key in self.origins and self.origins[key].counts_as_typed

    def add(self, layer: Layer) -> None:
        self.interpolations += [str(setting.value) for setting in layer.settings if "${" in str(setting.value)]
        for group, setting in layer.choices.items():
            if setting.text == self.choices.get(group):
                self._note(setting, layer.role)
        replaced = [group for group, setting in layer.choices.items() if setting.text != self.choices.get(group)]
        for setting in layer.settings:
            if setting.keys[0] not in replaced or self._carries_over(setting):
                self._add_setting(setting, layer.role)
        # As in Hydra, an axis wins over a value. They come last so that `_note` leaves this file's own alone.
        for setting in filter(_is_an_axis, layer.settings):
            axis = axis_of(setting)
            self.axes[axis.key] = axis

    def _carries_over(self, setting: Setting) -> bool:
        """An option that came with a choice goes when another choice is made, unless that one has it too."""
        return setting.keys[1:] != ("_target_",) and has(self.values, setting.keys)

    def _add_setting(self, setting: Setting, role: Role) -> None:
        keys = setting.keys
        if _is_an_axis(setting) or (keys in _HEADINGS and setting.value in (None, {})):
            return
        if keys[0] == "variants":
            self._add_variant(setting)
        elif is_for_session(setting.key) and _is_users(setting):
            self._add_to_session(setting)
        elif keys in _HEADINGS:
            raise setting.refusal(f"{setting.key} must have options under it.")
        else:
            put(self.values, keys, setting.value)
            self._note(setting, role)

    def _note(self, setting: Setting, role: Role) -> None:
        self.origins.pop(setting.key, None)
        if _is_users(setting):
            self.origins[setting.key] = setting
        else:
            self.built_in_keys.append(setting.key)
        axis = self.axes.get(setting.key)
        if role is Role.PRIMARY and axis is not None and axis.origin is not None and not axis.origin.counts_as_typed:
            del self.axes[setting.key]  # It replaces an experiment's axis, as the command line does.

    def _add_variant(self, setting: Setting) -> None:
        if len(setting.keys) == 1:
            raise setting.refusal("variants must have a name for each, as in `deep: [layers=8]`.")
        name = str(setting.keys[1])
        lines = lines_of_variant(setting)
        if len(setting.keys) > 2:  # One more line of a mapping.
            lines = [line for line in self.variants.get(name, []) if line.key != lines[0].key] + lines
        self.variants[name] = lines

    def _add_to_session(self, setting: Setting) -> None:
        if setting.key == LAUNCHER and LAUNCHER in self.session and self.session[LAUNCHER].value != setting.value:
            self._forget("hydra.launcher")  # Those were the settings of another launcher.
        if setting.value != {}:
            self._forget(setting.key)
            self.session[setting.key] = setting

    def _forget(self, key: str) -> None:
        self.session = {name: kept for name, kept in self.session.items() if not name.startswith(f"{key}.")}


_HEADINGS: list[Keys] = [("variants",), ("mlflow",), PARAMS, *((group,) for group in ALL_GROUPS)]


def is_for_session(key: str) -> bool:
    return key in ("jobs", "hydra", TRACKING_URI, *SEARCH_OPTIONS) or key.startswith(("hydra.", "hydra/"))


def placed(setting: Setting, package: Keys, **details: Any) -> Setting:
    """The setting of a file whose values go under `package`."""
    return replace(setting, keys=(*package, *setting.keys), **details)


def _is_an_axis(setting: Setting) -> bool:
    if setting.keys[: len(PARAMS)] == PARAMS:
        return len(setting.keys) > len(PARAMS)
    is_an_option = len(setting.keys) == 1 or setting.keys[0] in GROUPS
    return is_an_option and not is_for_session(setting.key) and is_sweep(setting)


def _is_users(setting: Setting) -> bool:
    return setting.counts_as_typed or setting.file is None or not setting.file.is_relative_to(BUILT_IN)
