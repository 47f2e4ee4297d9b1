"""What the shell offers at a press of Tab. Hydra's script, from `gnnrun -sc install=bash`, asks here.

Hydra's own answer knows neither gnnrun's commands nor the user's files. This one imports none of the user's classes.
"""

import contextlib
import importlib
import io
import os
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import get_args

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.files.merging import LAUNCHER, SEARCH_OPTIONS
from gnnrun.cli.config.files.primary import SUFFIXES
from gnnrun.cli.config.keys import options_in
from gnnrun.cli.config.launch import PLUGINS, SETTING
from gnnrun.cli.config.marks import KNOWN_MARKS, PATH, ROOT_MARKS
from gnnrun.errors import InputError
from gnnrun.options import Aggregation, FeatureNorm, Normalization, Pooling, Skip
from gnnrun.store.spelling import flatten

TAKE_ALL_OPTIONS = ("train", "check", "tune", "resume")
NAMED_VALUES = {
    "aggregation": Aggregation,
    "feature_norm": FeatureNorm,
    "normalization": Normalization,
    "pooling": Pooling,
    "skip": Skip,
}
PLAIN_WORD = re.compile(r"[\w./=,+@-]+")
"""The script expands what it is given, so a file's name with anything else in it could run a command."""


def completions(line: str, commands: Sequence[str]) -> list[str]:
    """Whole words that could take the place of the last one, which is empty after a space."""
    _, *earlier, word = re.split(r"\s+", line.lstrip() if " " in line.lstrip() else f"{line} ")
    command = earlier[0] if earlier and earlier[0] in commands else "train"
    candidates: list[str] = [] if earlier else list(commands)
    if word.startswith("-"):
        candidates = _flags_of(command)
    elif earlier and earlier[-1].startswith("--") and (choices := _choices_of(earlier[-1], command)):
        return [choice for choice in choices if choice.startswith(word)]
    elif command == "list":
        candidates = [*ALL_GROUPS, "conv"]
    elif command in TAKE_ALL_OPTIONS:
        with contextlib.suppress(InputError):  # A line that is wrong so far has no options to offer.
            candidates += _options(command, earlier, word)
    if not any(candidate.startswith(word) for candidate in candidates) and _may_be_a_path(word):
        candidates = _files(word)
    return sorted({one for one in candidates if one.startswith(word) and PLAIN_WORD.fullmatch(one)})


def _flags_of(command: str) -> list[str]:
    return re.findall(r"--[a-z][a-z-]*", _help_of(command))


def _choices_of(flag: str, command: str) -> list[str]:
    """argparse shows them as `--format {markdown,latex,csv}`."""
    found = re.search(re.escape(flag) + r" \{([\w,]+)\}", _help_of(command))
    return sorted(found[1].split(",")) if found else []


def _help_of(command: str) -> str:
    module = importlib.import_module(f"gnnrun.cli.commands.{command}")
    with contextlib.redirect_stdout(io.StringIO()) as shown, contextlib.suppress(SystemExit):
        module.command(["--help"])
    return shown.getvalue()


def _options(command: str, earlier: list[str], word: str) -> list[str]:
    folders = [folder for flag, folder in pairwise(earlier) if flag in ("--config-dir", "-cd")]
    files = [name for name in earlier if name.endswith(SUFFIXES) and "=" not in name]
    configs = Configs(folders, files[0] if files else None)
    typed = dict(argument.split("=", 1) for argument in earlier if "=" in argument)
    chosen = {group: names.partition(",")[0] for group, names in typed.items() if group in ALL_GROUPS}
    composition = configs.compose(chosen)

    key, equals, given = word.partition("=")
    if equals:
        swept = given[: given.rfind(",") + 1]
        default = flatten(composition.values).get(key)
        return [f"{key}={swept}{value}" for value in _values_of(key, default, configs)]
    keys = [*ALL_GROUPS, *options_in(composition), "jobs", "mlflow.tracking_uri", LAUNCHER]
    if command == "tune":
        keys += SEARCH_OPTIONS
    if typed.get(LAUNCHER) == "submitit_slurm":
        from gnnrun.sweeps.launchers.slurm.options import SlurmOptions

        keys += [SETTING + name for name in SlurmOptions.model_fields]
    return [_up_to_the_next_dot(f"{key}=", len(word)) for key in keys]


def _values_of(key: str, default: object, configs: Configs) -> Iterable[str]:
    if key in ALL_GROUPS:
        return configs.choices(key)
    if key == LAUNCHER:
        return PLUGINS.values()
    if key in NAMED_VALUES:
        return get_args(NAMED_VALUES[key])
    if key == "device":
        return ("auto", "cpu", "cuda", "mps")
    return ("true", "false") if isinstance(default, bool) else ()


def _up_to_the_next_dot(option: str, start: int) -> str:
    """So that a group is offered once, and not with each of its options."""
    dot = option.find(".", start)
    return option if dot < 0 else option[: dot + 1]


def _may_be_a_path(word: str) -> bool:
    """An option of the user's own gets files once its value has a slash."""
    key, equals, begun = word.partition("=")
    return not equals or "/" in begun or (ROOT_MARKS | KNOWN_MARKS).get(key.lstrip("+")) == PATH


def _files(word: str) -> list[str]:
    """Also as the value of an option."""
    key, equals, begun = word.rpartition("=")
    folder = begun[: begun.rfind("/") + 1]
    try:
        entries = list(os.scandir(Path(folder)))
    except OSError:
        return []
    shown = [entry for entry in entries if not entry.name.startswith(".") or begun.startswith(f"{folder}.")]
    return [f"{key}{equals}{folder}{entry.name}{'/' if entry.is_dir() else ''}" for entry in shown]
