"""Reading `key=value` arguments. Paths and column names are taken as typed, whatever Hydra would make of them."""

import argparse
import math
import re
from pathlib import Path
from typing import Any, NoReturn

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from gnnrun.errors import InputError

PATHS = frozenset(
    {
        "data_dir",
        "output_dir",
        "dataset.nodes",
        "dataset.edges",
        "dataset.path",
        "dataset.graphs",
        "dataset.distances",
        "dataset.positions",
        "init_from",
    }
)
NAMES = frozenset(
    {
        "dataset.id",
        "dataset.label",
        "dataset.split",
        "dataset.source",
        "dataset.target",
        "dataset.weight",
        "dataset.edge_type",
        "dataset.edge_label",
        "dataset.node_type",
        "dataset.graph_id",
        "dataset.smiles",
        "dataset.user",
        "dataset.item",
        "dataset.rating",
        "dataset.edge_split",
        "dataset.source_type",
        "dataset.target_type",
        "dataset.head",
        "dataset.relation",
        "dataset.tail",
        "task.item",
        "task.positive",
        "task.meter",
        "dataset.time",
        "dataset.subject",
        "dataset.sensor",
        "dataset.value",
        "split.test_from",
    }
)
NAME_LISTS = frozenset(
    {
        "dataset.features",
        "dataset.ignore",
        "dataset.categorical",
        "dataset.edge_features",
        "dataset.coordinates",
        "probes",
    }
)
BLANKS = frozenset({"dataset.missing", "dataset.missing_labels"})
"""Lists in which a number is a number, and anything else is text."""
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str) -> None:
        super().__init__(prog=f"gnnrun {command}".strip(), description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")

    def takes_trust(self) -> None:
        self.add_argument("--trust", action="store_true", help="allow the run to load classes from outside gnnrun")


def as_hydra(argument: str) -> str:
    """Quotes text values. `choice(a,b)` still sweeps them, and a value in Hydra's own quotes is left alone."""
    key, equals, value = argument.partition("=")
    name = key.lstrip("+")
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    is_choice = value.startswith("choice(") and value.endswith(")")
    if is_choice and name in NAME_LISTS and "[" not in value:  # Each column is a list of one.
        columns = value.removeprefix("choice(").removesuffix(")").split(",")
        return f"{key}=choice({','.join(f'[{_quote(column.strip())}]' for column in columns)})"
    if not equals or quoted or value == "null" or is_choice:
        return argument
    listed = value.startswith("[") and value.endswith("]")
    if name in NAME_LISTS | BLANKS or (name in ("dataset.label", "task.meter") and listed):
        items = [item.strip() for item in (value[1:-1] if listed else value).split(",")]
        if any(item[:1] in ("'", '"') for item in items):
            return argument
        spell = _number_or_text if name in BLANKS else _quote
        return f"{key}=[{','.join(spell(item) for item in items if item)}]"
    return f"{key}={_quote(value)}" if name in PATHS | NAMES else argument


def parse(argument: str, loader: ConfigLoader | None = None) -> Override:
    try:
        return OverridesParser.create(loader).parse_overrides([as_hydra(argument)])[0]
    except HydraException as error:
        raise InputError(
            f"Cannot read {argument!r}. Write key=value, or key=a,b for a sweep; quote other text as key='...'."
        ) from error


def absolute(path: object) -> str:
    return str(Path(str(path)).expanduser().resolve())


def plain_values(arguments: list[str]) -> dict[str, Any]:
    """For commands that work on a saved run, where nothing can be swept."""
    values = {}
    for override in map(parse, arguments):
        key = override.key_or_group
        if override.is_sweep_override():
            raise InputError(f"{override.input_line}: this command takes one value for each key.")
        value = override.value()
        value = value.replace(r"\${", "${") if isinstance(value, str) else value
        values[key] = absolute(value) if key in PATHS and value is not None else value
    return values


def split_output_dir(arguments: list[str]) -> tuple[list[str], Path]:
    given = [argument.removeprefix("output_dir=") for argument in arguments if argument.startswith("output_dir=")]
    rest = [argument for argument in arguments if not argument.startswith("output_dir=")]
    return rest, Path(absolute(given[-1] if given else "outputs"))


def _quote(value: str) -> str:
    return QuotedString(value.replace("${", r"\${"), Quote.single).with_quotes()


def _number_or_text(value: str) -> str:
    return (
        f"{float(value)!r}".removesuffix(".0")
        if NUMBER.fullmatch(value) and math.isfinite(float(value))
        else _quote(value)
    )
