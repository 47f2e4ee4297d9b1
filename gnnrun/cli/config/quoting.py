"""Quoting paths and names, so that Hydra takes them as they were typed.

Left alone, Hydra would read `dataset.label=2024` as a number, sweep `dataset.path=a,b.csv`, and refuse a bracket.
"""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.setting import Setting
from gnnrun.options import Text
from gnnrun.store.spelling import as_override, as_typed, escaped

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
PLAIN_MAPPING = re.compile(r"""\{(?P<pairs>[^,:'"{}[]+:[^,'"{}[]*(,[^,:'"{}[]+:[^,'"{}[]*)*)\}""")
INTERPOLATION = re.compile(r"\$\{(\w+[.:]|(data_dir|output_dir|seed)\})")
"""What is meant as an interpolation even in a typed path: a resolver, a dotted key, a folder or the seed."""
SEPARATOR = re.compile(r",(?![^{]*\})")
"""A comma outside an interpolation."""
QUOTES = ("'", '"')


class Mark(NamedTuple):
    """What an option's type says about its text."""

    kind: Text
    takes_list: bool = False
    """Whether `[a,b]` is a list of two, and not one name in brackets."""
    interpolates: bool = False
    """Whether every `${` starts an interpolation."""
    takes_mapping: bool = False


PATH = Mark(Text.PATH)
LABEL = Mark(Text.NAME, interpolates=True)
MAPPING = Mark(Text.NAME, takes_mapping=True)


def quote_argument(argument: Argument, mark: Mark | None) -> Argument:
    if mark is None or argument.deletes:
        return argument
    text = argument.text
    is_single = mark.kind in (Text.PATH, Text.NAME) and not _is_bracketed(text)
    if argument.commas_sweep and is_single and SEPARATOR.search(text) and not text.startswith("choice("):
        text = f"choice({text})"
    return replace(argument, text=_quote_value(text, mark))


def as_text(setting: Setting, mark: Mark) -> Any:
    """The value that a config file gives a path or a name. YAML may have read it as a number, or `no` as false."""
    if mark.kind not in (Text.NAMES, Text.BLANKS) or setting.text is None or "${" in str(setting.text):
        return setting.text
    items = setting.text
    if not isinstance(items, list):
        items = [item.strip() for item in str(items).split(",")]
    if mark.kind is Text.NAMES:
        return [as_typed(item) for item in items]
    values = setting.value if isinstance(setting.value, list) else [setting.value] * len(items)
    return [value if type(value) in (int, float) else item for value, item in zip(values, items, strict=True)]


def _quote_value(text: str, mark: Mark) -> str:
    """`null`, a value in quotes and a sweep written as `choice(a,b)` keep the meaning that they have to Hydra."""
    is_quoted = len(text) > 1 and text.startswith(QUOTES) and text[0] == text[-1]
    if is_quoted or text == "null":
        return text
    if text.startswith("choice(") and text.endswith(")"):
        return _quote_choice(text, mark)
    if mark.takes_mapping:
        return _quote_mapping(text)
    if mark.interpolates or (mark.kind is Text.PATH and INTERPOLATION.search(text)):
        return as_override(text)
    if mark.kind is Text.BLANKS:
        return _quote_list(text, _number_or_text)
    if mark.kind is Text.NAMES or (mark.takes_list and _is_bracketed(text)):
        return _quote_list(text, _quote)
    return _quote(text)


def _quote_choice(text: str, mark: Mark) -> str:
    """Where the option wants a list of names, each bare name among the choices is a list of one."""
    items = [item.strip() for item in SEPARATOR.split(text.removeprefix("choice(").removesuffix(")"))]
    is_left_to_hydra = "[" in text or "\\" in text or any(item.startswith((*QUOTES, "{")) for item in items)
    if is_left_to_hydra or mark.kind is Text.BLANKS:
        return text
    return f"choice({','.join(_quote_value(item, mark) for item in items)})"


def _quote_list(text: str, quote_item: Callable[[str], str]) -> str:
    inside = text[1:-1] if _is_bracketed(text) else text
    items = [item.strip() for item in inside.split(",")]
    if any(item.startswith(QUOTES) for item in items):  # The user has quoted it, and a comma may be part of a name.
        return text
    quoted = ",".join(quote_item(item) for item in items if item)
    return f"[{quoted}]"


def _quote_mapping(text: str) -> str:
    """The values of `{a:1.10,b:x}` are text. A mapping with quotes or braces inside is left to Hydra."""
    found = PLAIN_MAPPING.fullmatch(text)
    if found is None:
        return text
    pairs = [pair.partition(":") for pair in found["pairs"].split(",")]
    return as_override({name.strip(): value.strip() for name, _, value in pairs})


def _is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _quote(text: str) -> str:
    return as_override(escaped(text))


def _number_or_text(text: str) -> str:
    if NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return repr(float(text)).removesuffix(".0")
    return _quote(text)
