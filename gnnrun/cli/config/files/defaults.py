"""Preparing a file's defaults list for Hydra.

conf/config.yaml has made a choice for every group, so Hydra wants any other written as `override /model: gat`, at the
end of the list. Users also write `model: gat`, in the list or outside it, and all of these mean the same.
"""

import posixpath
import re
from dataclasses import dataclass, field, replace
from typing import Any

from gnnrun.cli.config.files.catalogue import PRIMARY, Catalogue
from gnnrun.cli.config.files.file import ALL_GROUPS, GLOBAL, ConfigFile
from gnnrun.cli.config.files.sweeping import is_sweep
from gnnrun.cli.config.setting import Setting
from gnnrun.errors import InputError

SELF = "_self_"
ENTRY_KEY = re.compile(r"(?P<keywords>((optional|override) +)*)(?P<group>[^@ ]+)(?P<package>@.*)?")
LAUNCHERS = "hydra/launcher"


@dataclass
class Prepared:
    """A file, divided into what Hydra is to follow and what is to be merged."""

    package: str | None
    entries: list[Any] = field(default_factory=list)
    overrides: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, Setting] = field(default_factory=dict)
    """What it picks for gnnrun's groups."""
    plugins: list[Setting] = field(default_factory=list)
    """What it picks among Hydra's plugins, such as a launcher. They have no files here, and need not be installed."""
    settings: list[Setting] = field(default_factory=list)

    def defaults_list(self) -> list[Any]:
        choices = {f"override /{group}": setting.text for group, setting in self.choices.items()}
        return [*self.entries, *({key: name} for key, name in (self.overrides | choices).items())]


def prepare(file: ConfigFile, name: str, catalogue: Catalogue, is_primary: bool = False) -> Prepared:
    """`name` is the file's place in its config folder, such as `experiment/depth`."""
    return _Preparer(file, name, catalogue, is_primary).prepared


class _Preparer:
    def __init__(self, file: ConfigFile, name: str, catalogue: Catalogue, is_primary: bool) -> None:
        self._file = file
        self._folder = posixpath.dirname(name)
        self._catalogue = catalogue
        self._is_primary = is_primary
        is_recipe = is_primary or name.startswith("experiment/")
        self.prepared = Prepared(file.package or (GLOBAL if is_recipe else None))
        if file.defaults is not None:
            for entry in file.defaults.value or []:
                self._take_entry(entry, file.defaults)
        is_global = self.prepared.package == GLOBAL or (file.package is None and not self._folder)
        for setting in file.settings:
            if is_global and _lists_transforms(setting):  # Short for `transform: compose`, with that list.
                self._choose(replace(setting, value="compose", text="compose"))
                self.prepared.settings.append(replace(setting, keys=("transform", "transforms")))
            elif is_global and _is_a_choice(setting):
                self._take_plain_choice(setting)
            else:
                self.prepared.settings.append(setting)

    def _take_entry(self, entry: Any, defaults: Setting) -> None:
        if isinstance(entry, str):
            self._take_include(entry, defaults)
            return
        found = ENTRY_KEY.fullmatch(str(*entry)) if isinstance(entry, dict) and len(entry) == 1 else None
        if found is None:
            raise defaults.refusal("each line of defaults is `- GROUP: CHOICE`, `- FILE` or `- _self_`.")
        (choice,) = entry.values()
        if type(choice) is int:
            choice = str(choice)
        group = found["group"].removeprefix("/")
        setting = replace(defaults, keys=(group,), value=choice, text=choice)
        if group in ALL_GROUPS and not found["package"] and not self._has_subgroup(found["group"]):
            if "optional" not in found["keywords"] or self._catalogue.find(f"{group}/{choice}"):
                self._choose(setting)
        elif group.startswith("hydra/"):
            self._choose_for_hydra(setting)
        elif "override" in found["keywords"]:
            self.prepared.overrides[found.string] = choice
        else:
            self.prepared.entries.append({found.string: choice})

    def _has_subgroup(self, group: str) -> bool:
        """In `model/mine.yaml`, `graph: knn` means `model/graph/knn.yaml` if there is such a folder."""
        is_relative = bool(self._folder) and not self._is_primary and not group.startswith("/")
        return is_relative and self._catalogue.has_group(f"{self._folder}/{group}")

    def _take_include(self, entry: str, defaults: Setting) -> None:
        name = posixpath.join(f"/{self._folder}", entry.partition("@")[0]).lstrip("/").removesuffix(".yaml")
        group, _, choice = name.partition("/")
        found = self._catalogue.find(name)
        if name == PRIMARY and found in (None, self._file.path):
            return  # The built-in one, which is always read first.
        if not self._folder and group in ALL_GROUPS and choice and "@" not in entry:
            self._choose(replace(defaults, keys=(group,), value=choice, text=choice))
        elif posixpath.dirname(name) == LAUNCHERS and found in (None, self._file.path):
            launcher = posixpath.basename(name)
            self.prepared.plugins.append(replace(defaults, keys=(LAUNCHERS,), value=launcher, text=launcher))
        elif entry == SELF or found is not None or "${" in entry:
            self.prepared.entries.append(entry)
        else:
            self._catalogue.require_suffix(name)
            raise defaults.refusal(f"defaults names {entry}, and there is no {name}.yaml in the config folders.")

    def _take_plain_choice(self, setting: Setting) -> None:
        if setting.value is None and setting.key != "experiment":
            return  # A heading with nothing under it.
        if setting.key.startswith("hydra"):
            self._choose_for_hydra(replace(setting, keys=(setting.key.replace(".", "/"),)))
        elif "${" in str(setting.text):
            raise setting.refusal(f"{setting.key} is chosen before any value is known, so it takes no interpolation.")
        else:
            self._choose(setting)

    def _choose(self, setting: Setting) -> None:
        group = setting.key
        if group in self.prepared.choices:
            raise setting.refusal(f"{group} is chosen twice. Keep one.")
        if isinstance(setting.text, list) or (setting.text is None and group != "experiment"):
            raise setting.refusal(f"{group} takes one choice in defaults. To sweep it, write `{group}: [a, b]` below.")
        if setting.text not in (None, "???") and "${" not in str(setting.text):
            try:
                self._catalogue.require_choice(group, setting.text)
            except InputError as error:
                raise setting.refusal(str(error)) from error
        self.prepared.choices[group] = setting

    def _choose_for_hydra(self, setting: Setting) -> None:
        names = setting.text if isinstance(setting.text, list) else [setting.text]
        if setting.text is None or all(self._catalogue.find(f"{setting.key}/{name}") for name in names):
            self.prepared.overrides[f"override /{setting.key}"] = setting.text
        else:
            self.prepared.plugins.append(setting)


def _lists_transforms(setting: Setting) -> bool:
    is_a_list = setting.key == "transform" and isinstance(setting.value, list)
    return is_a_list and any(isinstance(entry, dict) for entry in setting.value)


def _is_a_choice(setting: Setting) -> bool:
    if setting.value == {} or is_sweep(setting):
        return False
    return setting.key in (*ALL_GROUPS, "hydra.launcher") or setting.key.startswith("hydra/")
