"""The command line of the commands that plan jobs: training, `check` and `tune`."""

import argparse
import contextlib
import functools
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.arguments import Parser
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import SEARCH_OPTIONS
from gnnrun.cli.config.files.primary import SEARCH_PATH, SUFFIXES, find_primary, search_path
from gnnrun.cli.config.grids import make_grids
from gnnrun.cli.config.inspection import describe
from gnnrun.cli.config.keys import only_for_a_search
from gnnrun.cli.config.launch import LaunchOptions
from gnnrun.cli.config.overrides import Argument, by_key
from gnnrun.cli.config.session.options import Session, read_session
from gnnrun.cli.config.session.typed import shown, split_session
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_typed, flatten

if TYPE_CHECKING:
    from gnnrun.store.records import JobRecord
    from gnnrun.sweeps.launchers.hooks import Hooks

ONLY_WITH_CFG = "--package and --resolve go with --cfg, which is for the shell and trains nothing."
PROCESSES = "trainer.processes"
INTERVAL = re.compile(r"(\w+\([\w\s,]*)*\binterval\(")
"""Finds one also inside `int(...)` and `tag(log,...)`."""


class CommandLine:
    """What to run, with which config files, and where. `command` is empty for training."""

    def __init__(self, command: str, given: argparse.Namespace, arguments: list[str]) -> None:
        self.flags = given
        self._command = command
        self._arguments = arguments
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
    def text(self) -> str:
        """The whole command, as the sweep's folder records it."""
        secret_keys = {argument.key for argument in self._in_grids if argument.is_hidden}
        words = [shown(word, secret_keys) for word in self._arguments]
        return shlex.join(["gnnrun", *self._command.split(), *words])

    @functools.cached_property
    def is_a_search(self) -> bool:
        """`gnnrun check` takes it for one if it has something that only a search can have."""
        if self._command != "check":
            return self._command == "tune"
        keys = [*self._unchecked_session.settings, *by_key(self._lines)]
        has_a_range = any(INTERVAL.match(argument.text) for argument in self._in_grids)
        return has_a_range or any(key in SEARCH_OPTIONS for key in keys)

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Jobs are planned and run inside this."""
        with self.session.applied():
            self.configs.may_ask_mlflow = not self.flags.cfg
            yield

    @functools.cached_property
    def _in_grids(self) -> list[Argument]:
        return [argument for grid in make_grids(by_key(self._lines), self.configs) for argument in grid.values()]

    @functools.cached_property
    def _unchecked_session(self) -> Session:
        return read_session(self._lines, self.configs)

    @functools.cached_property
    def session(self) -> Session:
        session = self._unchecked_session
        for key, setting in session.settings.items():
            if key in SEARCH_OPTIONS and not self.is_a_search:
                raise setting.refusal(only_for_a_search(key))
            if key.startswith("hydra.callbacks.") and self.is_a_search:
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

    def preview(self) -> str | None:
        """What `--cfg` prints, if it is given."""
        if self.flags.cfg is None:
            if self.flags.package or self.flags.resolve:
                raise InputError(ONLY_WITH_CFG)
            return None
        with self.applied():
            part, package = self.flags.cfg, self.flags.package
            return describe(part, package, self.overrides, self.configs, self.session, self.is_a_search)

    def make_hooks(self) -> "Hooks | None":
        """Hydra's callbacks, if there are any. This imports their classes."""
        if not self.session.hydra.get("callbacks"):
            return None
        from gnnrun.cli.config.session.callbacks import Callbacks

        return Callbacks(self.session, self.configs)

    @functools.cached_property
    def overrides(self) -> list[str]:
        """The lines about jobs. For a search they include what the files say of `trials`, `reruns` and `each`."""
        typed = by_key(self._lines)
        settings = self.session.settings
        counts = [key for key in SEARCH_OPTIONS if key in settings and key not in typed]
        return [
            *(f"{key}={as_typed(settings[key].value).strip('[]')}" for key in counts),
            *self._lines,
            *self._for_the_team(typed),
        ]

    def _for_the_team(self, typed: Mapping[str, Argument]) -> list[str]:
        """The runs record how many processes torchrun or Slurm gives them."""
        size = self.launch.team_size
        if size == 1:
            return []
        if PROCESSES not in typed:
            in_files = self._processes_in_files(typed)
            if in_files not in (None, size):
                raise InputError(
                    f"Your config has {PROCESSES}={in_files}, but each run is given {size}. Type {PROCESSES}={size} "
                    f"to share the run, or {PROCESSES}=1 to let each process work alone."
                )
            return [f"++{PROCESSES}={size}"]
        if typed[PROCESSES].text != str(size):
            raise InputError(f"{PROCESSES}={typed[PROCESSES].text}, but each run is given {size}. Leave it out.")
        return []

    def _processes_in_files(self, typed: Mapping[str, Argument]) -> object:
        chosen = {group: typed[group].text.partition(",")[0] for group in ("trainer", "experiment") if group in typed}
        try:
            return flatten(self.configs.compose(chosen).values).get(PROCESSES)
        except InputError:  # Planning will say what is wrong with those choices.
            return None


def read_command_line(command: str, description: str, arguments: list[str]) -> CommandLine:
    """Hydra's own ways to ask for a sweep, to name a config file and to add a folder are accepted too."""
    parser = Parser(command, description)
    parser.add_argument(
        "overrides", nargs="*", metavar="[FILE.yaml] key=value", help="the options of a run, as in `gnnrun --help`"
    )
    parser.add_argument("-m", "--multirun", action="store_true", help="not needed: several values make a sweep")
    parser.add_argument("-cn", "--config-name", help="the name of your own primary config; by default `config`")
    parser.add_argument("-cp", "--config-path", help="the folder of your own primary config")
    parser.add_config_dir()
    parser.add_trust()
    if command == "check":
        parser.set_defaults(cfg=None, package=None, resolve=False)
    else:
        parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"], help="show what would run, and stop")
        parser.add_argument("-p", "--package", help="with --cfg, show only this group")
        parser.add_argument("--resolve", action="store_true", help="not needed: --cfg always resolves")
    return CommandLine(command, parser.parse_intermixed_args(arguments), arguments)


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
