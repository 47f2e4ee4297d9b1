"""One job's config: what its files say, with the values of the command line set and all interpolations resolved."""

import copy
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.catalogue import root_keys
from gnnrun.cli.config.files.merging import ONLY_IN_FILES, TAGS, TRACKING_URI, Composition
from gnnrun.cli.config.overrides import Assignment
from gnnrun.cli.config.resolving import Place, Unresolved, hydra_values
from gnnrun.cli.config.setting import Setting, has, put, settings_of
from gnnrun.cli.config.values.labels import checked_labels
from gnnrun.errors import InputError
from gnnrun.store.spelling import GROUPS, escaped
from gnnrun.system.folders import user_cache

if TYPE_CHECKING:
    from gnnrun.store.config import Config


class Values:
    """The values of one job, or of a command as a whole. Of the assignments, a later one wins."""

    def __init__(
        self, composition: Composition, assignments: Sequence[Assignment], place: Place, configs: Configs
    ) -> None:
        self._composition = composition
        self._configs = configs
        self._place = place
        self.origins: dict[str, Setting | None] = dict(composition.origins)
        """For each key that the user has set, where. It is None for the command line."""
        self._values = copy.deepcopy(composition.values)
        for assignment in assignments:
            if not configs.is_group(assignment.key):  # Those picked the files.
                self._assign(assignment)
        settings: dict[str, Any] = {}
        for setting in composition.session.values():
            if setting.keys[0] == "hydra" and setting.value is not None:
                put(settings, setting.keys[1:], setting.value)
        self._values["hydra"] = hydra_values(settings, composition.choices, self._config_file, place)

    def config(self) -> "Config":
        """Its values are checked later, against the components."""
        self.settle_folders()
        plain = self.resolve(self._option_keys())
        plain["mlflow"] = checked_labels(plain["mlflow"])
        if isinstance(plain["init_from"], list | dict):
            raise InputError("init_from takes one run. To try several, write init_from=choice(A,B).")
        return self._as_config(plain)

    def draft(self) -> "Config":
        """A config that tells which classes a job has, while its other values may still be missing."""
        plain = {key: self._values[key] for key in self._option_keys()}
        for group in GROUPS:
            if "_target_" in plain[group]:
                plain[group] = plain[group] | {"_target_": self.value_of(f"{group}._target_")}
        return self._as_config(plain)

    def resolve(self, keys: Iterable[str]) -> dict[str, Any]:
        try:
            return self._configs.resolver.resolve(self._values, keys)
        except Unresolved as error:
            origin = self.origins.get(error.key) or self._composition.session.get(error.key)
            raise error if origin is None else origin.refusal(str(error)) from None

    def value_of(self, key: str) -> Any:
        return self.resolve([key])[key]

    def settle_folders(self) -> None:
        """They are made absolute first, since a path such as `${data_dir}/nodes.csv` may start from them."""
        if not self.value_of("data_dir"):
            self._values["data_dir"] = escaped(_default_data_dir())
            self.origins.pop("data_dir", None)
        if not self.value_of("output_dir"):
            raise InputError("output_dir needs a folder.")
        for key in ("data_dir", "output_dir"):
            self._values[key] = escaped(self._folder(key, self.origins.get(key)))
        self._follow_hydras_folder()

    def _follow_hydras_folder(self) -> None:
        """`hydra.run.dir` and `hydra.sweep.dir` are other names for `output_dir`. Either serves if it is alone."""
        keys = (
            ["hydra.sweep.dir", "hydra.run.dir"] if self._place.num_jobs > 1 else ["hydra.run.dir", "hydra.sweep.dir"]
        )
        setting = next((self._composition.session[key] for key in keys if key in self._composition.session), None)
        if setting is None or setting.value is None:
            return
        folder = escaped(self._folder(setting.key, setting))
        is_a_rival = "output_dir" in self.origins and "output_dir" not in str(setting.value)
        if is_a_rival and folder != self._values["output_dir"]:
            is_typed = self.origins["output_dir"] is None
            if is_typed == (setting.file is None):
                raise setting.refusal(f"{setting.key} and output_dir both say where the output goes. Keep one.")
            if is_typed:
                return
        self._values["output_dir"] = folder

    def _folder(self, key: str, origin: Setting | None) -> str:
        path = self.value_of(key)
        if isinstance(path, list | dict):
            raise InputError(f"{key} takes one folder.")
        return absolute(path) if origin is None else origin.place(path)

    def _assign(self, assignment: Assignment) -> None:
        """Deleting an option of a group leaves it to the class's default. One at the root becomes null."""
        keys = tuple(assignment.key.split("."))
        self.origins[assignment.key] = assignment.origin
        if assignment.key == TAGS and isinstance(assignment.value, dict):  # They add to those of the files.
            for setting in settings_of(keys, assignment.value):
                put(self._values, setting.keys, setting.value)
        elif not (assignment.deletes and keys[0] in GROUPS):
            put(self._values, keys, None)
            put(self._values, keys, None if assignment.deletes else copy.deepcopy(assignment.value))
        elif has(self._values, keys):
            owner = self._values
            for parent in keys[:-1]:
                owner = owner[parent]
            del owner[keys[-1]]

    @property
    def _config_file(self) -> Path | None:
        return None if self._configs.primary is None else self._configs.primary.file.path

    def _option_keys(self) -> list[str]:
        """In the order in which they were composed. What else is there serves only for interpolations."""
        options = {*root_keys(), *GROUPS} - {"jobs", *ONLY_IN_FILES}
        for group in GROUPS:
            self._values.setdefault(group, {})
        return [key for key in self._values if key in options]

    def _as_config(self, plain: dict[str, Any]) -> "Config":
        from gnnrun.store.config import Config  # Brings in pydantic.

        choices = self._composition.choices
        for group in GROUPS:
            plain[group] = {"_choice_": choices[group], **plain[group]}
        plain["mlflow"] = {key: value for key, value in plain["mlflow"].items() if f"mlflow.{key}" != TRACKING_URI}
        plain["experiment"] = choices["experiment"]
        plain["config_dirs"] = [str(folder) for folder in self._configs.folders]
        plain["config_file"] = None if self._config_file is None else str(self._config_file)
        return Config.from_plain(plain)


def _default_data_dir() -> str:
    return os.environ.get("GNNRUN_DATA") or str(user_cache())
