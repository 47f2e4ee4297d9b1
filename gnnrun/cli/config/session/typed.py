"""Taking the settings of the session off the command line."""

import re
from collections.abc import Collection
from dataclasses import replace

from gnnrun.cli.config.files.merging import SEARCH_OPTIONS, TRACKING_URI, VARIABLES, is_for_session
from gnnrun.cli.config.overrides import HIDDEN, Argument
from gnnrun.cli.config.setting import Setting, settings_of
from gnnrun.store.spelling import escaped
from gnnrun.tracking.destination import split_tracking_uri, without_secrets

FOLDERS = ("hydra.run.dir", "hydra.sweep.dir")
MAY_BE_SECRET = re.compile(r"PASS|TOKEN|SECRET|KEY|CREDENTIAL|AUTH|UR[IL]|@", re.IGNORECASE)


def split_session(lines: list[str]) -> tuple[list[str], list[Setting]]:
    """The lines that are about jobs, and the settings of the others."""
    others = []
    settings = []
    for line in lines:
        key = _key(line)
        if is_for_session(key) and key not in SEARCH_OPTIONS:
            settings.extend(read_session_line(line))
        else:
            others.append(line)
    return others, settings


def read_session_line(line: str) -> list[Setting]:
    argument = replace(Argument.read(line), line=shown(line))
    return list(settings_of(tuple(argument.key.split(".")), _value(argument)))


def shown(word: str, secret_keys: Collection[str] = ()) -> str:
    """One word of a command line, fit to be saved and printed."""
    if _key(word) in secret_keys or (_key(word).startswith(VARIABLES) and MAY_BE_SECRET.search(word)):
        return f"{word.partition('=')[0]}={HIDDEN}"
    return without_secrets(word)


def _key(line: str) -> str:
    return line.lstrip("+~").partition("=")[0]


def _value(argument: Argument) -> object:
    key = argument.key
    if argument.deletes:
        return None
    if key == TRACKING_URI:  # A password may hold a `${`, so only one at the start is an interpolation.
        _, uri = split_tracking_uri([argument.for_hydra()])
        return uri if str(uri).startswith("${") else escaped(uri)
    return argument.only_value() if key == "jobs" else _quoted(argument).only_value()


def _quoted(argument: Argument) -> Argument:
    from gnnrun.cli.config.quoting import LABEL, MAPPING, PATH, quote_argument  # Brings in pydantic.

    if argument.key.startswith((f"{VARIABLES}.", "hydra.sweeper.params.")):
        return quote_argument(argument, LABEL)
    marks = {VARIABLES: MAPPING} | dict.fromkeys(FOLDERS, PATH)
    return quote_argument(argument, marks.get(argument.key))
