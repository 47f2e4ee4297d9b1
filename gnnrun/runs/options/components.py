"""From a section of the config to an object, refusing every option that it does not take."""

from collections.abc import Callable
from typing import Any

from gnnrun.data.records import Dataset, Record
from gnnrun.data.soundness import checked
from gnnrun.data.splits.split import Split
from gnnrun.datasets.own.pyg import PyGDataset
from gnnrun.errors import InputError, listing, suggest
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.transforms.transform import Transform
from gnnrun.models.encoder import Encoder
from gnnrun.models.encoders.pyg.stack import PyGStack
from gnnrun.models.model import ENCODER_FACTS
from gnnrun.runs.options import pyg_classes
from gnnrun.runs.options.locating import locate
from gnnrun.runs.options.own_classes import IDLE_IS_NOT_READ, require_contract, require_head_from_predictor
from gnnrun.runs.options.root_options import problems_at_the_root
from gnnrun.runs.options.signatures import check_value, parameters_of
from gnnrun.runs.options.transforms import Spec, TransformMaker, require_transform_class
from gnnrun.store.config import Config
from gnnrun.store.spelling import GROUPS, as_typed
from gnnrun.store.user_code.code import UserCode
from gnnrun.store.user_code.trust import own_conv
from gnnrun.tasks.predictors.unlabelled.predictor import WalkPredictor
from gnnrun.tasks.task import Task
from gnnrun.training.trainer import Trainer

CONTRACTS: dict[str, type] = {
    "dataset": Dataset,
    "graph": Builder,
    "transform": Transform,
    "split": Split,
    "task": Task,
    "model": Encoder,
    "trainer": Trainer,
}
SUPPLIED = {"dataset": {"predicting"}, "task": {"inputs"}, "model": {"out_channels", *ENCODER_FACTS}}
"""Arguments that the runner fills in, and that are therefore no options."""
RUNNER_OPTIONS = (
    "seed",
    "split_seed",
    "device",
    "data_dir",
    "output_dir",
    "experiment",
    "variant",
    "config_dirs",
    "init_from",
    "freeze",
    "refit",
    "probes",
)
"""Root options that every run takes."""


class Component:
    """The class that one group of a config names, with the options that it is to be given."""

    def __init__(self, config: Config, group: str, code: UserCode) -> None:
        section = config.section(group)
        self.config = config
        self.group = group
        self.label = f"{group}={section.choice}"
        self.own_options = section.options
        self.source = locate(section.target, self.label, config.config_dirs, code)
        self.is_pyg_dataset = group == "dataset" and _is_pyg_dataset(self.source)
        self.is_pyg_model = group == "model" and pyg_classes.is_pyg_model(self.source)
        contract = CONTRACTS[group]
        if group == "transform":
            require_transform_class(self.source, section.target, self.label)
        elif not self.is_pyg_dataset and not self.is_pyg_model and not issubclass(self.source, contract):
            raise InputError(f"{self.label}: _target_ must be a subclass of {contract.__module__}.{contract.__name__}.")
        if issubclass(self.source, Task):
            require_head_from_predictor(self.source)
        self.parameters = (pyg_classes.options_of_whole_model if self.is_pyg_model else parameters_of)(self.source)
        self._is_users = not section.is_built_in and not self.is_pyg_dataset
        self._root = config.root_options
        self._code = code
        self._transforms = TransformMaker(config.config_dirs, code)
        self._supplied = SUPPLIED.get(group, set())

    @property
    def root_options(self) -> dict[str, Any]:
        """The root options that are set, and that it takes."""
        if self.is_pyg_dataset or self.group == "transform":
            return {}
        return {key: value for key, value in self._root.items() if key in self.parameters and value is not None}

    def problems(self) -> list[str]:
        if self.group == "transform":  # Making one checks it, and all that it lists.
            return _problems_in(self.build)
        if self.is_pyg_model:
            problems = pyg_classes.problems_with_whole_model(self.source, self.own_options, self.label)
        else:
            problems = [problem for key in self.own_options for problem in self._problems_with_key(key)]
        if self.source is PyGStack:
            problems += pyg_classes.problems_with_conv(self._with_own_conv().get("conv"), self.own_options.get("args"))
        if self.group == "dataset":
            problems += _problems_in(self._made_options)
        if self.is_pyg_dataset:  # PyG's annotations are not meant for checking values.
            return problems
        given = self.root_options | self.own_options
        for key, parameter in self.parameters.items():
            if key in self._supplied:
                continue
            name = key if key in self._root else f"{self.group}.{key}"
            if parameter.is_required and given.get(key) is None:
                problems.append(f"{self.label} needs {name}=...")
            elif key in given:
                problems += check_value(name, given[key], parameter.annotation)
        return problems

    def build(self, **supplied: Any) -> Any:
        """It is given those of `supplied` that it names."""
        if self.group == "transform":
            return self._transforms.for_run(Spec(self.source, self.own_options, self.group))
        if self.is_pyg_dataset:
            return PyGDataset(self.source, self._made_options(), self.config.data_dir)
        if self.is_pyg_model:
            return pyg_classes.build_whole_model(self.source, self.own_options, self.root_options, supplied)
        wanted = {key: value for key, value in supplied.items() if key in self.parameters}
        try:
            built = self.source(**(self.root_options | self._made_options() | wanted))
        except AttributeError as error:
            if error.name == "idle":
                raise InputError(f"{self.label}: {IDLE_IS_NOT_READ}") from error
            raise
        if self._is_users:
            require_contract(built, self.label)
        return built

    def read(self, predicting: bool) -> Record:
        """What a data set holds. When `predicting`, it need have no labels."""
        record = self.build(predicting=predicting).read()
        return checked(record, self.label) if self._is_users else record

    def _made_options(self) -> dict[str, Any]:
        """Its own options, with what they name in place of the names. A user's `Dataset` gets its own as they are."""
        if self.group == "dataset" and not self._is_users:
            return self._transforms.in_dataset_options(self.own_options)
        return self._with_own_conv()

    def _with_own_conv(self) -> dict[str, Any]:
        """Its own options, with the class in place of the name if `model.conv` is a user's."""
        name = own_conv(self.config) if self.source is PyGStack else None
        if name is None:
            return self.own_options
        return self.own_options | {"conv": locate(name, "model.conv", self.config.config_dirs, self._code)}

    def _problems_with_key(self, key: str) -> list[str]:
        if key in self._supplied and not self.is_pyg_dataset:
            return [f"{self.group}.{key} comes from the data"]
        if key in self._root and not self.is_pyg_dataset:
            return [f"{self.group}.{key} is set at the root: {key}=..."]
        if key not in self.parameters:
            options = [name for name in self.parameters if name not in self._supplied and name not in self._root]
            return [f"{self.label} has no option {self.group}.{key}. {suggest(key, options)}"]
        return []


Components = dict[str, Component]


def load_components(config: Config, code: UserCode | None = None) -> Components:
    """One for each group. Raises for every option that is unknown, out of range, or taken by nothing."""
    if code is None:
        code = UserCode()
    components = {group: Component(config, group, code) for group in GROUPS}
    problems = [problem for component in components.values() for problem in component.problems()]
    problems += problems_at_the_root(config)
    if _lacks_walks(components):  # The task's file sets options for other models, which are not the user's mistake.
        problems.append(
            f"{components['model'].label} learns from random walks, and {components['task'].label} has none. "
            "Use another model or, if the data is one network, task=walks."
        )
    else:
        problems += [not_taken(key, components) for key in _taken_by_nothing(config, components)]
    if problems:
        raise InputError(*problems)
    return components


def not_taken(key: str, components: Components) -> str:
    model = components["model"]
    root = model.config.root_options
    taken = [name for name in model.parameters if name in root]
    return (
        f"{key}={as_typed(root[key])} has no effect with {model.label} and {components['task'].label}. Leave it out, "
        f"or set {key}=null. The model takes: {listing(taken) if taken else 'no root option'}."
    )


def _problems_in(make: Callable[[], object]) -> list[str]:
    try:
        make()
    except InputError as error:
        return list(error.args)
    return []


def _lacks_walks(components: Components) -> bool:
    """Whether the model asks for the `walks` of a `Shape`, and the task has none."""
    predictor_class = getattr(components["task"].source, "predictor_class", object)
    return "walks" in components["model"].parameters and not issubclass(predictor_class, WalkPredictor)


def _taken_by_nothing(config: Config, components: Components) -> list[str]:
    # Whether the task takes `hidden` depends on the labels, so that is checked with the data.
    taken = {"hidden", *RUNNER_OPTIONS}
    if not config.model.is_built_in:  # Most tasks' files set it, so it is refused only if it was typed.
        taken.add("dropout")
    for component in components.values():
        taken.update(component.root_options)
    return [key for key, value in config.root_options.items() if key not in taken and value is not None]


def _is_pyg_dataset(source: type) -> bool:
    """By name, since PyG takes seconds to import."""
    return any(base.__module__ == "torch_geometric.data.dataset" for base in source.__mro__)
