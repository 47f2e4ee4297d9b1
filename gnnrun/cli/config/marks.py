"""Which options are paths or names. A component says so in its signature, with the types in `gnnrun.options`.

To read a signature is to import the class, and torch with it. So nothing here runs before the keys have been checked.
"""

import types
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.files.merging import TAGS, Composition
from gnnrun.cli.config.overrides import Argument, Assignment
from gnnrun.cli.config.quoting import LABEL, MAPPING, PATH, Mark, as_text, quote_argument
from gnnrun.cli.config.setting import Setting
from gnnrun.options import Text
from gnnrun.store.config import Config
from gnnrun.store.spelling import GROUPS, IN_MLFLOW, IN_SWEEP

if TYPE_CHECKING:
    from gnnrun.store.user_code.code import UserCode

ROOT_MARKS = {
    "data_dir": PATH,
    "output_dir": PATH,
    "init_from": PATH,
    "probes": Mark(Text.NAMES),
    "mlflow.experiment": LABEL,
    "mlflow.run_name": LABEL,
    TAGS: MAPPING,
}
"""The runner's own options, which are in no component's signature."""

_BUILT_IN = {
    PATH: {
        "dataset": "data_dir path nodes edges node_features graphs positions distances schema examples",
        "split": "path",
    },
    Mark(Text.NAME): {
        "dataset": "id split node_type source target weight source_type target_type edge_type edge_label edge_split "
        "graph_id time node_time subject sensor value user item rating smiles head relation tail",
        "split": "test_from val_from id column",
        "task": "positive item",
    },
    Mark(Text.NAME, takes_list=True): {"dataset": "label", "task": "meter"},
    Mark(Text.NAMES, takes_list=True): {
        "dataset": "features ignore categorical text tags coordinates edge_features outcomes",
        "graph": "columns tags",
        "task": "fixed_dates",
    },
    Mark(Text.BLANKS, takes_list=True): {"dataset": "missing missing_labels"},
}
KNOWN_MARKS = {
    f"{group}.{option}": mark
    for mark, by_group in _BUILT_IN.items()
    for group, options in by_group.items()
    for option in options.split()
}
"""What the signatures of gnnrun's own classes say, for where torch must not be loaded. A test keeps the two in step."""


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
        if key.startswith(f"{TAGS}."):
            return LABEL
        if group not in GROUPS or option in ("", "_target_"):
            return ROOT_MARKS.get(key)
        return self._of_option(group, option, configs)

    def is_path(self, key: str, configs: Sequence[Config]) -> bool:
        mark = self.find(key, configs)
        return mark is not None and mark.kind is Text.PATH

    def quote(self, argument: Argument, configs: Sequence[Config]) -> Argument:
        """The argument as Hydra must be given it, if it is to go into these configs."""
        return quote_argument(argument, self.find(argument.key, configs))

    def texts_in_files(self, composition: Composition, configs: Sequence[Config]) -> list[Assignment]:
        """The paths and names that the user's files set, as they are written there."""
        assignments = []
        for key, setting in composition.origins.items():
            mark = self.find(key, configs)
            if mark is not None and as_text(setting, mark) != setting.value:
                assignments.append(Assignment(key, as_text(setting, mark), origin=setting))
        return assignments

    def absolute_paths(
        self, values: Mapping[str, Any], config: Config, origins: Mapping[str, Setting | None] | None = None
    ) -> dict[str, Any]:
        """Those of `values` that are paths, made absolute so that the run can be used from any folder."""
        paths = {key: value for key, value in values.items() if self.is_path(key, [config])}
        return {key: absolute_path(value, (origins or {}).get(key)) for key, value in paths.items()}

    def _of_option(self, group: str, option: str, configs: Sequence[Config]) -> Mark | None:
        for config in configs:
            marks = self._of_class(config, group)
            if option in marks:
                return marks[option]
        return None

    def _of_class(self, config: Config, group: str) -> dict[str, Mark]:
        name = (group, str(config.section(group).target))
        if name not in self._by_class:
            hints = _type_hints(config, group, self._get_code())
            marks = {option: mark_of(hint) for option, hint in hints.items()}
            if group == "dataset" and "path" in marks and marks["path"] is None:
                marks["path"] = PATH  # The name says it, and a class from PyG can have no mark.
            self._by_class[name] = {option: mark for option, mark in marks.items() if mark is not None}
        return self._by_class[name]


class KnownMarks(Marks):
    """Imports no class. Of a user's own it knows only that `dataset.path` is a path."""

    def __init__(self) -> None:
        pass

    def _of_option(self, group: str, option: str, configs: Sequence[Config]) -> Mark | None:
        key = f"{group}.{option}"
        are_users = [not str(config.section(group).target).startswith("gnnrun.") for config in configs]
        return None if are_users and all(are_users) and key != "dataset.path" else KNOWN_MARKS.get(key)


def mark_of(hint: Any) -> Mark | None:
    parts = list(_parts(hint))
    kinds = [part for part in parts if isinstance(part, Text)]
    if not kinds:
        return None
    takes_list = any(typing.get_origin(part) is list for part in parts)
    return Mark(kinds[0], takes_list)


def _type_hints(config: Config, group: str, code: "UserCode") -> dict[str, Any]:
    from gnnrun.runs.options.components import Component  # Brings in torch, which the root's options do not need.

    parameters = Component(config, group, code).parameters
    return {option: hint for option, (hint, _) in parameters.items()}


def _parts(hint: Any) -> Iterator[Any]:
    """A type, and all that is inside its unions, lists and annotations."""
    yield hint
    if typing.get_origin(hint) in (Annotated, typing.Union, types.UnionType, list):
        for inner in typing.get_args(hint):
            yield from _parts(inner)


def absolute_path(path: Any, origin: Setting | None) -> Any:
    """`origin` is the line of a config file that sets it, if one does."""
    if isinstance(path, list):
        return [absolute_path(item, origin) for item in path]
    if path is None or str(path).startswith((IN_SWEEP, IN_MLFLOW)):
        return path
    return absolute(path) if origin is None else origin.find(path)
