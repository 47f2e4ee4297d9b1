"""What the commands share in reading their flags and folders."""

import argparse
from pathlib import Path
from typing import NoReturn

from gnnrun.errors import InputError

DEFAULT_OUTPUT_DIR = "outputs"


class Parser(argparse.ArgumentParser):
    """The flags of one command. A bad one raises `InputError`, where argparse would end the process."""

    def __init__(self, command: str, description: str) -> None:
        super().__init__(prog=f"gnnrun {command}".strip(), description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")

    def add_trust(self) -> None:
        self.add_argument("--trust", action="store_true", help="allow the run to load classes from outside gnnrun")

    def add_config_dir(self) -> None:
        self.add_argument("-cd", "--config-dir", action="append", default=[], help="a folder of your own config files")


def absolute(path: object) -> str:
    return str(Path(str(path)).expanduser().resolve())


def split_output_dir(arguments: list[str]) -> tuple[list[str], Path]:
    """The other arguments, and the folder that the last `output_dir=FOLDER` among them names."""
    others = []
    output_dir = DEFAULT_OUTPUT_DIR
    for argument in arguments:
        if argument.startswith("output_dir="):
            output_dir = argument.removeprefix("output_dir=")
        else:
            others.append(argument)
    return others, Path(absolute(output_dir))
