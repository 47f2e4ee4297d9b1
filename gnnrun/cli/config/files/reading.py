"""Reading YAML into settings, each of which keeps its line and its text.

Scalars get the types that Hydra gives them, so `1e-3` is a number and a date is text. As on Hydra's command line, and
unlike in its files, `010` and `12:30` are text too, and not 8 and 750.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from gnnrun.cli.config.setting import Keys, Setting, located
from gnnrun.errors import InputError
from gnnrun.store.spelling import EXPONENT, GROUPS

MERGE = "tag:yaml.org,2002:merge"
OTHER_BASE = re.compile(r"[-+]?0[\d_]+|.*:.*")


class _Loader(yaml.SafeLoader):
    def construct_text(self, node: Any) -> str:
        return node.value

    def construct_number(self, node: Any) -> Any:
        if OTHER_BASE.fullmatch(node.value):
            return node.value
        return self.construct_yaml_int(node) if node.tag.endswith("int") else self.construct_yaml_float(node)


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", EXPONENT, None)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
for _tag in ("timestamp", "value", "binary"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_text)


def read_text(path: Path) -> str:
    """Windows writes a mark at the start of UTF-8, and its shell redirects output as UTF-16."""
    try:
        content = path.read_bytes()
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return content.decode("utf-16" if is_wide else "utf-8-sig")
    except OSError as error:
        raise InputError(located(path, None, f"it cannot be read ({error.strerror}).")) from error
    except UnicodeDecodeError as error:
        raise InputError(located(path, None, "it is not Unicode text. Save it as UTF-8.")) from error


def read_settings(text: str, path: Path) -> list[Setting]:
    """A key at the top may have dots, as in `model.heads`, and `model._choice_` is read as `model`."""
    try:
        settings = list(_Document(text, path).settings())
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise InputError(located(path, None, "it cannot be read as YAML.")) from None
    seen: dict[Keys, Setting] = {}
    for setting in settings:
        if seen.setdefault(setting.keys, setting) is not setting:
            raise _twice(setting.key, path, setting.line)
    return settings


class _Document:
    def __init__(self, text: str, path: Path) -> None:
        self._loader = _Loader(text)
        self._path = path

    def settings(self) -> Iterator[Setting]:
        root = self._loader.get_single_node()
        if root is None:
            return
        if not isinstance(root, yaml.MappingNode):
            raise InputError(located(self._path, None, "it must hold lines of `key: value`, such as `layers: 2`."))
        for name, line, node in self._entries(root):
            yield from self._below(tuple(str(name).split(".")), line, node)

    def _below(self, keys: Keys, line: int, node: yaml.Node) -> Iterator[Setting]:
        if isinstance(node, yaml.MappingNode) and node.value:
            for name, inner_line, inner in self._entries(node):
                yield from self._below((*keys, name), inner_line, inner)
            return
        if len(keys) > 1 and keys[-1] == "_choice_":
            keys = keys[:-1]
        value = self._loader.construct_object(node, deep=True)
        yield Setting(keys, value, _as_written(node, value), self._path, line)

    def _entries(self, mapping: yaml.MappingNode) -> list[tuple[Any, int, yaml.Node]]:
        """The name, line and value of each. Those that `<<` merges in give way to the mapping's own."""
        own = [key for key, _ in mapping.value if key.tag != MERGE]
        seen = set()
        for key in own:
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(located(self._path, _line(key), "a key must be a name."))
            if key.value in seen:
                raise _twice(key.value, self._path, _line(key))
            seen.add(key.value)
        self._loader.flatten_mapping(mapping)
        mapping.value = list({key.value: (key, node) for key, node in mapping.value}.values())
        return [(self._name(key), _line(key), node) for key, node in mapping.value]

    def _name(self, key: yaml.Node) -> Any:
        """A whole number is a number, and anything else is text, even `on` or `no`."""
        name = self._loader.construct_object(key)
        return name if type(name) is int else key.value


def _as_written(node: yaml.Node, value: Any) -> Any:
    if isinstance(value, list) and isinstance(node, yaml.SequenceNode):
        return [_as_written(item, inner) for item, inner in zip(node.value, value, strict=True)]
    if isinstance(node, yaml.ScalarNode) and value is not None:
        return node.value
    return value


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _twice(key: str, path: Path, line: int | None) -> InputError:
    fix = f"Beside `{key}: NAME`, write its options as `{key}.OPTION: VALUE`." if key in GROUPS else "Keep one."
    return InputError(located(path, line, f"{key} is set twice. {fix}"))


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: Path) -> InputError:
    """PyYAML's own message quotes the line, which may hold a password."""
    assert error.problem_mark is not None
    line = error.problem_mark.line
    lines = text.splitlines()
    written = lines[line] if line < len(lines) else ""
    if "\t" in written:
        problem = "YAML takes no tab here. Use spaces."
    elif "another document" in str(error.problem):
        problem = "a config file holds one document. Take out the `---`."
    else:
        problem = (
            f"this is not valid YAML ({error.problem}). Check the indentation, and put quotes around text that has "
            "brackets, braces or a colon."
        )
    return InputError(located(path, line + 1, problem))
