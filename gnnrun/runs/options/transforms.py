"""From a config's `_target_`s to transforms: the run's own, and those that a PyG data set is given."""

import inspect
from typing import Any, NamedTuple

from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pyg.catalogue import Named, construct, find_class, is_pygs_own, require_usable, step_of
from gnnrun.graphs.transforms.pyg.of_dataset import DatasetTransform
from gnnrun.graphs.transforms.transform import Compose, Transform
from gnnrun.runs.options.locating import locate
from gnnrun.runs.options.signatures import parameters_of, problems_with_arguments
from gnnrun.store.user_code.code import UserCode

DATASET_KEYS = ("transform", "pre_transform")


class Spec(NamedTuple):
    """A class and its arguments. `key` is where the config has them, such as `transform.args`."""

    source: type
    options: dict[str, Any]
    key: str


class TransformMaker:
    """Nothing is called but the constructor of a transform's class, and only once its arguments have been checked."""

    def __init__(self, folders: list[str], code: UserCode) -> None:
        self._folders = folders
        self._code = code

    def for_run(self, spec: Spec) -> Transform:
        """Raises `InputError` for the problems of all transforms in a list."""
        if spec.source is Named:
            if spec.options.get("name") is None:
                raise InputError("transform=pyg needs the name of one of PyG's transforms, as in transform.name=GDC.")
            _require_fitting(spec)
            source = find_class(spec.options["name"])
            require_usable(source)
            return self.for_run(Spec(source, spec.options["args"], f"{spec.key}.args"))
        if _is_compose(spec.source):
            _require_fitting(spec)
            return Compose(self._each_for_run(spec.options["transforms"], f"{spec.key}.transforms"))
        require_usable(spec.source)
        _require_fitting(spec)
        if issubclass(spec.source, Transform):
            return spec.source(**spec.options)
        return step_of(spec.source, self._arguments(spec))

    def in_dataset_options(self, options: dict[str, Any], key: str = "dataset") -> dict[str, Any]:
        """The options, with a callable for each `transform` and `pre_transform` at any depth."""
        made: dict[str, Any] = {}
        for name, value in options.items():
            if name in DATASET_KEYS and value is not None:
                made[name] = DatasetTransform(self._callables(value, f"{key}.{name}"), f"{key}.{name}")
            elif isinstance(value, dict):
                made[name] = self.in_dataset_options(value, f"{key}.{name}")
        return options | made

    def _callables(self, value: object, key: str) -> list[Any]:
        """One transform, a list of them, or those of a `Compose`."""
        if isinstance(value, list):
            return [one for place, entry in enumerate(value) for one in self._callables(entry, f"{key}[{place}]")]
        spec = self._spec(value, key)
        if _is_compose(spec.source):
            _require_fitting(spec)
            return self._callables(spec.options["transforms"], f"{key}.transforms")
        return [self._callable(value, key)]

    def _each_for_run(self, entries: object, key: str) -> list[Transform]:
        if not isinstance(entries, list) or not entries:
            raise InputError(f"{key} needs a list, such as [{{_target_: torch_geometric.transforms.TwoHop}}].")
        transforms = []
        problems: list[str] = []
        for place, entry in enumerate(entries):
            try:
                transforms.append(self.for_run(self._spec(entry, f"{key}[{place}]")))
            except InputError as error:
                problems.extend(error.args)
        if problems:
            raise InputError(*problems)
        return transforms

    def _callable(self, entry: object, key: str) -> Any:
        spec = self._spec(entry, key)
        if issubclass(spec.source, Transform):
            raise InputError(f"{key} takes a transform in PyG's form. Choose {spec.source.__name__} with transform=.")
        _require_fitting(spec)
        return construct(spec.source, self._arguments(spec))

    def _arguments(self, spec: Spec) -> dict[str, Any]:
        """A transform may wrap others."""
        return {name: self._argument(value, f"{spec.key}.{name}") for name, value in spec.options.items()}

    def _argument(self, value: Any, key: str) -> Any:
        if isinstance(value, list):
            return [self._argument(item, f"{key}[{place}]") for place, item in enumerate(value)]
        return self._callable(value, key) if isinstance(value, dict) and "_target_" in value else value

    def _spec(self, entry: object, key: str) -> Spec:
        if not isinstance(entry, dict) or not isinstance(entry.get("_target_"), str):
            raise InputError(f"{key} must name a class, as in {{_target_: torch_geometric.transforms.TwoHop}}.")
        options = dict(entry)
        target = options.pop("_target_")
        source = locate(target, key, self._folders, self._code)
        require_transform_class(source, target, key)
        return Spec(source, options, key)


def require_transform_class(source: type, target: str, label: str) -> None:
    """A config may be a stranger's, so it must not reach just any installed class whose objects can be called."""
    is_in_pygs_form = any(base.__module__ == "torch_geometric.transforms.base_transform" for base in source.__mro__)
    if not issubclass(source, Transform) and not is_in_pygs_form:
        raise InputError(f"{label}: {target} is no transform. Subclass torch_geometric.transforms.BaseTransform.")
    if inspect.isabstract(source):
        raise InputError(f"{label}: {target} is abstract. Name a subclass that has its `forward`.")


def _is_compose(source: type) -> bool:
    return source is Compose or (is_pygs_own(source) and source.__name__ == "Compose")


def _require_fitting(spec: Spec) -> None:
    """Against the signature of its class."""
    source = spec.source
    is_in_pygs_form = not issubclass(source, Transform)
    problems = problems_with_arguments(
        source.__name__, spec.key, spec.options, parameters_of(source), only_plain=is_in_pygs_form
    )
    if problems:
        raise InputError(*problems)
