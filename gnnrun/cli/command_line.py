"""The command line of the commands that plan jobs: training, `check` and `tune`."""

import argparse
import functools
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.arguments import Parser
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import SEARCH_OPTIONS
from gnnrun.cli.config.files.primary import SEARCH_PATH, SUFFIXES, find_primary, search_path
from gnnrun.cli.config.grids import make_grids
from gnnrun.cli.config.launch import LaunchOptions
from gnnrun.cli.config.overrides import by_key
from gnnrun.cli.config.session.options import Session, read_session
from gnnrun.cli.config.session.typed import shown, split_session
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_typed

if TYPE_CHECKING:
    from gnnrun.store.records import JobRecord
    from gnnrun.sweeps.launchers.hooks import Hooks


class CommandLine:
    """What to run, with which config files, and where. `command` is empty for training."""

    def __init__(self, command: str, given: argparse.Namespace, arguments: list[str]) -> None:
        self.flags = given
        self.text = shlex.join(["gnnrun", *command.split(), *map(shown, arguments)])
        """The whole command, as the sweep's folder records it."""
        self._is_a_search = command == "tune"
        files, lines = _split_off_files(given.overrides)
        self._lines, typed = split_session(lines)
        config_dirs = list(given.config_dir)
        for setting in typed:
            if setting.key == SEARCH_PATH:
                config_dirs.extend(map(str, search_path(setting)))
        typed = [setting for setting in typed if setting.key != SEARCH_PATH]
        config_file = _config_file(files, given, config_dirs)
        if given.config_path and "/" in (given.config_name or ""):  # The file lies deeper than its groups.
            config_dirs.append(given.config_path)
        self.configs = Configs(config_dirs, config_file, given.trust, typed)

    @functools.cached_property
    def session(self) -> Session:
        session = read_session(self._lines, self.configs)
        for key, setting in session.settings.items():
            if key in SEARCH_OPTIONS and not self._is_a_search:
                raise setting.refusal(f"{key} is an option of `gnnrun tune`. Run that, or leave it out.")
            if key.startswith("hydra.callbacks.") and self._is_a_search:
                raise setting.refusal("A search calls no callbacks, since trials are no runs. Add '~hydra.callbacks'.")
        return session

    @property
    def launch(self) -> LaunchOptions:
        return self.session.launch

    @property
    def tracking_uri(self) -> str | None:
        return self.session.tracking_uri

    @property
    def repeated(self) -> "JobRecord | None":
        """The run whose config.yaml is the primary config, if it is one."""
        return None if self.configs.primary is None else self.configs.primary.repeated

    def make_hooks(self) -> "Hooks | None":
        """Hydra's callbacks, if there are any. This imports their classes."""
        if not self.session.hydra.get("callbacks"):
            return None
        from gnnrun.cli.config.session.callbacks import Callbacks

        return Callbacks(self.session, self.configs)

    @functools.cached_property
    def overrides(self) -> list[str]:
        """The lines about jobs. For a search they include the primary config's axes, which are its space."""
        if not self._is_a_search:
            return self._lines
        typed = by_key(self._lines)
        grid = make_grids(typed, self.configs)[0]
        in_primary = [axis for axis in grid.values() if axis.origin is not None and axis.origin.counts_as_typed]
        axes = [axis.line for axis in in_primary if axis.commas_sweep and not _has_text(axis.key)]
        settings = self.session.settings
        counts = [key for key in SEARCH_OPTIONS if key in settings and key not in typed]
        return [*axes, *(f"{key}={as_typed(settings[key].value).strip('[]')}" for key in counts), *self._lines]


def read_command_line(command: str, description: str, arguments: list[str]) -> CommandLine:
    """Hydra's own ways to ask for a sweep, to name a config file and to add a folder are accepted too."""
    parser = Parser(command, description)
    parser.add_argument("overrides", nargs="*", metavar="[FILE.yaml] key=value")
    parser.add_argument("-m", "--multirun", action="store_true", help="not needed: several values make a sweep")
    parser.add_argument("-cn", "--config-name", help="the name of your own primary config; by default `config`")
    parser.add_argument("-cp", "--config-path", help="the folder of your own primary config")
    parser.add_config_dir()
    parser.add_trust()
    if not command:
        parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
        parser.add_argument("-p", "--package")
        parser.add_argument("--resolve", action="store_true")  # They always are.
    return CommandLine(command, parser.parse_intermixed_args(arguments), arguments)


def _has_text(key: str) -> bool:
    """An axis of paths or names stays in its file, since typed it would be read otherwise. Its values still compete."""
    from gnnrun.cli.config.marks import KnownMarks  # Brings in pydantic.

    return KnownMarks().find(key, []) is not None


def _split_off_files(words: list[str]) -> tuple[list[str], list[str]]:
    files = []
    lines = []
    for word in words:
        if word.endswith(SUFFIXES) and ("=" not in word or Path(word).is_file()):
            files.append(word)
        elif "=" not in word and Path(word, "config.yaml").is_file():
            raise InputError(f"{word} is a folder. To run its config, give {Path(word, 'config.yaml')}.")
        else:
            lines.append(word)
    return files, lines


def _config_file(files: list[str], given: argparse.Namespace, config_dirs: list[str]) -> str | None:
    if not files:
        found = find_primary(given.config_path, given.config_name, config_dirs)
        return None if found is None else str(found)
    if len(files) > 1 or given.config_path or given.config_name:
        raise InputError("Give one config file. It can include others, by naming them in its `defaults`.")
    return files[0]
