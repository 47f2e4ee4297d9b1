"""Which options are paths or names. A component says so in its signature, with the types in `gnnrun.options`.

To read a signature is to import the class, and torch with it. So nothing here runs before the keys have been checked.
"""

import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.labels import TAG
from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.quoting import Mark, quote_argument
from gnnrun.options import Text
from gnnrun.store.config import Config
from gnnrun.store.spelling import GROUPS, IN_SWEEP

if TYPE_CHECKING:
    from gnnrun.store.user_code.code import UserCode

LABEL = Mark(Text.NAME, interpolates=True)
ROOT_MARKS = {
    "data_dir": Mark(Text.PATH),
    "output_dir": Mark(Text.PATH),
    "init_from": Mark(Text.PATH),
    "probes": Mark(Text.NAMES),
    "mlflow.experiment": LABEL,
    "mlflow.run_name": LABEL,
    "mlflow.tags": Mark(Text.NAME, takes_mapping=True),
}
"""The runner's own options, which are in no component's signature."""


class Marks:
    """Reads the marks of the classes that configs name.

    `get_code` gives the user's own classes. It is called only once a class is needed, since it too is slow to import.
    """

    def __init__(self, get_code: Callable[[], "UserCode"]) -> None:
        self._get_code = get_code
        self._by_class: dict[tuple[str, str], dict[str, Mark]] = {}

    def find(self, key: str, configs: Sequence[Config]) -> Mark | None:
        """The mark of a key such as `dataset.label`, from the first of these configs whose class has one for it."""
        group, _, option = key.partition(".")
        if key.startswith(TAG):
            return LABEL
        if group not in GROUPS or option in ("", "_target_"):
            return ROOT_MARKS.get(key)
        for config in configs:
            marks = self._of_class(config, group)
            if option in marks:
                return marks[option]
        return None

    def is_path(self, key: str, config: Config) -> bool:
        mark = self.find(key, [config])
        return mark is not None and mark.kind is Text.PATH

    def quote(self, argument: Argument, configs: Sequence[Config]) -> Argument:
        """The argument as Hydra must be given it, if it is to go into these configs."""
        return quote_argument(argument, self.find(argument.key, configs))

    def absolute_paths(self, values: Mapping[str, Any], config: Config) -> dict[str, Any]:
        """Those of `values` that are paths, made absolute so that the run can be used from any folder."""
        return {key: _absolute(value) for key, value in values.items() if self.is_path(key, config)}

    def _of_class(self, config: Config, group: str) -> dict[str, Mark]:
        name = (group, str(config.section(group).target))
        if name not in self._by_class:
            hints = _type_hints(config, group, self._get_code())
            marks = {option: mark_of(hint) for option, hint in hints.items()}
            if group == "dataset" and "path" in marks and marks["path"] is None:
                marks["path"] = Mark(Text.PATH)  # The name says it, and a class from PyG can have no mark.
            self._by_class[name] = {option: mark for option, mark in marks.items() if mark is not None}
        return self._by_class[name]


def mark_of(hint: Any) -> Mark | None:
    parts = list(_parts(hint))
    kinds = [part for part in parts if isinstance(part, Text)]
    if not kinds:
        return None
    takes_list = any(typing.get_origin(part) is list for part in parts)
    return Mark(kinds[0], takes_list)


def _type_hints(config: Config, group: str, code: "UserCode") -> dict[str, Any]:
    from gnnrun.runs.components import Component  # Brings in torch, which the root's options do not need.

    parameters = Component(config, group, code).parameters
    return {option: hint for option, (hint, _) in parameters.items()}


def _parts(hint: Any) -> Iterator[Any]:
    """A type, and all that is inside its unions, lists and annotations."""
    yield hint
    if typing.get_origin(hint) in (Annotated, typing.Union, types.UnionType, list):
        for inner in typing.get_args(hint):
            yield from _parts(inner)


def _absolute(path: Any) -> Any:
    if isinstance(path, list):
        return [_absolute(item) for item in path]
    if path is None or str(path).startswith(IN_SWEEP):
        return path
    return absolute(path)
