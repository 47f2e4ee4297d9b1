"""One config file."""

import re
from dataclasses import dataclass
from pathlib import Path

from gnnrun.cli.config.files.reading import read_settings, read_text
from gnnrun.cli.config.setting import Setting
from gnnrun.store.spelling import GROUPS

ALL_GROUPS = (*GROUPS, "experiment")
GLOBAL = "_global_"
PACKAGE_HEADER = re.compile(r"\A(?:[ \t]*(?:#.*|---)?\r?\n)*?[ \t]*#\s*@package\s+(\S+)")
"""Hydra overlooks it below another comment. Here it may stand anywhere among the first comments."""


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    package: str | None
    """What its `# @package` line says."""
    defaults: Setting | None
    settings: list[Setting]

    @classmethod
    def read(cls, path: Path) -> "ConfigFile":
        text = read_text(path)
        header = PACKAGE_HEADER.match(text)
        defaults = None
        settings = []
        for setting in read_settings(text, path):
            if setting.keys[0] != "defaults":
                settings.append(setting)
            elif setting.keys == ("defaults",) and isinstance(setting.value, list | None):
                defaults = setting
            else:
                raise setting.refusal("defaults must be a list, with lines such as `- model: gat`.")
        return cls(path, header[1] if header else None, defaults, settings)

    @property
    def is_complete(self) -> bool:
        """Whether it gives each group's choice and class, as a run's config.yaml and `--cfg job` do."""
        keys = {setting.keys for setting in self.settings}
        groups = [group for group in GROUPS if group != "transform" or (group,) in keys]  # Older files have none.
        return all((group,) in keys and (group, "_target_") in keys for group in groups)
