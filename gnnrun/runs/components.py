"""From a section of the config to an object. A constructor's signature is the list of options that it takes."""

import functools
import inspect
import pkgutil
import typing
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gnnrun.data.records import Dataset
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError, listing, suggest
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.models.encoder import Encoder
from gnnrun.options import Seed
from gnnrun.store.config import Config
from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.spelling import GROUPS, as_typed
from gnnrun.store.user_code.code import UserCode
from gnnrun.tasks.task import Task
from gnnrun.training.trainer import Trainer

CONTRACTS = dict(zip(GROUPS, (Dataset, GraphChoice, Split, Task, Encoder, Trainer), strict=True))
FROM_DATA = {
    "dataset": {"predicting"},
    "task": {"inputs"},
    "model": {
        "in_channels",
        "out_channels",
        "edge_channels",
        "relations",
        "node_types",
        "dimensions",
        "steps",
        "channels",
        "nodes",
        "walks",
    },
}
RUNNER_OPTIONS = frozenset(
    {
        "seed",
        "device",
        "data_dir",
        "output_dir",
        "experiment",
        "variant",
        "config_dirs",
        "init_from",
        "freeze",
        "probes",
        "split_seed",
    }
)
"""Root options that every run takes."""


class Component:
    def __init__(self, config: Config, group: str, code: UserCode) -> None:
        self.config, self.group, section = config, group, config.section(group)
        self.root = config.root_options
        self.from_data = FROM_DATA.get(group, set())
        self.label = f"{group}={section.choice}"
        self.own = section.options
        self.source = _locate(section.target, self.label, config.config_dirs, code)
        self.foreign = not issubclass(self.source, CONTRACTS[group])
        if self.foreign and not (group == "dataset" and _is_pyg_dataset(self.source)):
            contract = CONTRACTS[group]
            raise InputError(f"{self.label}: _target_ must be a subclass of {contract.__module__}.{contract.__name__}.")
        self.parameters = _parameters(self.source)

    @property
    def root_options(self) -> dict[str, Any]:
        """The root options that are set and that this component takes."""
        taken = () if self.foreign else self.parameters
        return {key: value for key, value in self.root.items() if key in taken and value is not None}

    def problems(self) -> list[str]:
        found = []
        for key in self.own:
            if not self.foreign and (key in self.from_data or key in self.root):
                source = "comes from the data" if key in self.from_data else f"is set at the root: {key}=..."
                found.append(f"{self.group}.{key} {source}")
            elif key not in self.parameters:
                options = [name for name in self.parameters if name not in self.from_data and name not in self.root]
                found.append(f"{self.label} has no option {self.group}.{key}. {suggest(key, options)}")
        given = self.root_options | self.own
        for key, (annotation, required) in self.parameters.items():
            name = key if key in self.root else f"{self.group}.{key}"
            if self.foreign or key in self.from_data:
                continue
            if required and given.get(key) is None:
                found.append(f"{self.label} needs {name}=...")
            elif key in given:
                found += check_value(name, given[key], annotation)
        return found

    def build(self, **facts: Any) -> Any:
        if self.foreign:
            from gnnrun.datasets.own.pyg import PyGDataset

            return PyGDataset(self.source, self.own, self.config.data_dir)
        wanted = {key: value for key, value in facts.items() if key in self.parameters}
        return self.source(**self.root_options | self.own | wanted)


def load_components(config: Config, code: UserCode | None = None) -> dict[str, Component]:
    """Raises for every option that is unknown, out of range or taken by nothing."""
    code = code or UserCode()
    components = {group: Component(config, group, code) for group in GROUPS}
    problems = [problem for component in components.values() for problem in component.problems()]
    problems += check_value("seed", config.seed, Seed)
    problems += [
        f"{key} needs a number." for key in ("epochs", "lr", "weight_decay") if config.root_options[key] is None
    ]
    problems += check_value("split_seed", config.split_seed, Seed | None)
    problems += check_value("freeze", config.freeze, bool)
    if config.freeze and config.init_from is None:
        problems.append("freeze=true has no effect without init_from=RUN. Give that too, or leave it out.")
    taken = RUNNER_OPTIONS.union(GROUPS, *(component.root_options for component in components.values()))
    for key, value in config.root_options.items():
        # Whether the task takes `hidden` depends on the labels.
        if key not in taken and value is not None and key != "hidden":
            problems.append(not_taken(key, components))
    if problems:
        raise InputError(*problems)
    return components


def not_taken(key: str, components: dict[str, Component]) -> str:
    model, task = components["model"], components["task"]
    taken = [name for name in model.parameters if name in model.root]
    return (
        f"{key}={as_typed(model.root[key])} has no effect with {model.label} and {task.label}. Leave it out, or set "
        f"{key}=null. The model takes: {listing(taken) or 'no root option'}."
    )


def check_value(name: str, value: Any, annotation: Any) -> list[str]:
    try:
        _adapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        wanted = " or ".join(dict.fromkeys(item["msg"].removeprefix("Input should be ") for item in error.errors()))
        choices = _literals(annotation)
        hint = suggest(value, choices) if isinstance(value, str) and choices else ""
        return [f"{name}={as_typed(value)} must be {wanted}. {hint if hint.startswith('Did') else ''}".strip()]
    return []


def _locate(target: object, label: str, folders: list[str], code: UserCode) -> type:
    if not isinstance(target, str):
        raise InputError(f"{label} has no _target_. Its config file must name a class.")
    if target in MOVED_CLASSES:
        raise InputError(f"{label}: {target} has moved. In its config file, write _target_: {MOVED_CLASSES[target]}")
    module, _, name = target.rpartition(".")
    try:
        is_built_in = target.startswith("gnnrun.")
        found = pkgutil.resolve_name(f"{module}:{name}") if is_built_in else code.load(module, name, folders)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{label}: cannot load {target} ({error}). Your own modules go in the --config-dir folder."
        ) from error
    if not isinstance(found, type):
        raise InputError(f"{label}: _target_ must be a class, and {target} is not.")
    return found


def _is_pyg_dataset(source: type) -> bool:
    return any(base.__module__ == "torch_geometric.data.dataset" for base in source.__mro__)


@functools.cache
def _parameters(source: type) -> dict[str, tuple[Any, bool]]:
    """Annotation and whether it is required, for each argument, following `**rest` to the base classes.

    A base class's positional arguments are the subclass's to fill in.
    """
    found: dict[str, tuple[Any, bool]] = {}
    constructors = [vars(base)["__init__"] for base in source.__mro__[:-1] if "__init__" in vars(base)]
    for constructor in constructors:
        try:
            hints = typing.get_type_hints(constructor, include_extras=True)
        except NameError:
            hints = {}
        _, *parameters = inspect.signature(constructor).parameters.values()
        for parameter in parameters:
            positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            if parameter.kind is parameter.KEYWORD_ONLY or (positional and (constructor is constructors[0])):
                found.setdefault(parameter.name, (hints.get(parameter.name, Any), parameter.default is parameter.empty))
        if not parameters or parameters[-1].kind is not inspect.Parameter.VAR_KEYWORD:
            break
    return found


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def _literals(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for inner in typing.get_args(annotation) for choice in _literals(inner)]
