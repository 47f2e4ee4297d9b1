"""The command line of the commands that plan jobs: training, `check` and `tune`."""

import functools
import shlex
from dataclasses import dataclass

from gnnrun.cli.arguments import Parser
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.launch import LaunchOptions, split_launch_options
from gnnrun.cli.config.overrides import Argument
from gnnrun.errors import InputError
from gnnrun.tracking.destination import split_tracking_uri, without_secrets


@dataclass(frozen=True)
class CommandLine:
    """What to run, with which config files, and where."""

    overrides: list[str]
    config_dirs: list[str]
    launch: LaunchOptions
    tracking_uri: str | None
    text: str
    """The whole command, as the sweep's folder records it."""

    @functools.cached_property
    def configs(self) -> Configs:
        return Configs(self.config_dirs)

    @classmethod
    def of(cls, command: str, overrides: list[str], config_dirs: list[str]) -> "CommandLine":
        """`command` is empty for training."""
        words = ["gnnrun", command] if command else ["gnnrun"]
        for folder in config_dirs:
            words.extend(["--config-dir", folder])
        options, launch = split_launch_options(overrides)
        options, tracking_uri = split_tracking_uri(options)
        text = shlex.join(without_secrets(word) for word in [*words, *overrides])
        return cls(options, config_dirs, launch, tracking_uri, text)


def read_command_line(command: str, description: str, arguments: list[str]) -> CommandLine:
    """Hydra's own ways to ask for a sweep, and to add a folder, are accepted too."""
    parser = Parser(command, description)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("-m", "--multirun", action="store_true", help="not needed: several values make a sweep")
    parser.add_config_dir()
    given = parser.parse_intermixed_args(arguments)
    config_dirs = list(given.config_dir)
    overrides = []
    for override in given.overrides:
        if override.startswith("hydra.searchpath="):
            config_dirs.extend(_search_path(override))
        elif override.lower() != "hydra.mode=multirun":
            overrides.append(override)
    return CommandLine.of(command, overrides, config_dirs)


def _search_path(override: str) -> list[str]:
    entries = Argument.read(override).parse().value()
    if not isinstance(entries, list):
        raise InputError(f"{override} must be a list, as in hydra.searchpath=[FOLDER]. Or use --config-dir FOLDER.")
    return [str(entry).removeprefix("file://") for entry in entries]
