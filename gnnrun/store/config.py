"""The options of one run, as Hydra composed them and as the run's folder keeps them."""

import copy
import re
from collections.abc import Mapping
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict, model_serializer, model_validator

from gnnrun.store.spelling import EXPONENT, GROUPS, NO_TRANSFORM, escaped, flatten, targets_in

ARCHITECTURE = (
    "model",
    "transform",
    "layers",
    "hidden",
    "self_loops",
    "normalization",
    "aggregation",
    "skip",
    "feature_norm",
)
REGULARIZERS = ("dropout", "dropout_at", "decay", "lipschitz")
"""A model's option whose name ends in one of these changes how weights are trained, and not what they mean."""
ENCODER_OPTION = re.compile(r"(model|transform)(\.[A-Za-z]\w*)+")


def _fields_of_section(plain: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(plain)
    choice = options.pop("_choice_", None)
    target = options.pop("_target_", None)
    return {"choice": choice, "target": target, "options": options}


class Section(BaseModel):
    """One group of a config. In YAML and JSON it is one mapping: `_choice_`, `_target_` and the options."""

    model_config = ConfigDict(frozen=True)

    choice: str
    """The name of the config file, such as `gcn`."""
    target: str
    """The dotted path of the class that the file names."""
    options: dict[str, Any]
    """The keyword arguments for that class."""

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Section":
        """Nothing is checked, so even the target may be None."""
        return cls.model_construct(**_fields_of_section(plain))

    @model_validator(mode="before")
    @classmethod
    def _read_stored(cls, stored: Any) -> Any:
        return _fields_of_section(stored) if isinstance(stored, dict) else stored

    @model_serializer
    def to_plain(self) -> dict[str, Any]:
        return {"_choice_": self.choice, "_target_": self.target, **self.options}

    @property
    def is_built_in(self) -> bool:
        """Whether the class is one of gnnrun's, and not a user's."""
        return self.target.startswith("gnnrun.")

    @property
    def inner_targets(self) -> list[str]:
        """The `_target_`s inside its options, such as those of a list of transforms."""
        return list(targets_in(self.options))


class MlflowOptions(BaseModel):
    """How a run is filed in MLflow. Where it is sent is no part of this: only the user of each command says that."""

    model_config = ConfigDict(frozen=True)

    experiment: str | None = None
    run_name: str | None = None
    tags: dict[str, Any] = {}


class Config(BaseModel):
    """Everything that decides what a run does. conf/config.yaml says what the root options mean.

    A stored config is validated as it is read. One from `from_plain` or `with_values` is not: its values have the
    types given here only once `load_components` has accepted it, which can say what is wrong in the user's terms.
    The fields are in the order in which Hydra composes them, which is the order in the stored files.
    """

    model_config = ConfigDict(frozen=True, extra="allow")

    layers: int | None
    hidden: int | None
    # The model's own signature gives the types of these eight.
    dropout: Any
    self_loops: Any
    normalization: Any
    aggregation: Any
    skip: Any
    feature_norm: Any
    drop_edge: Any
    pooling: Any

    init_from: str | None
    freeze: bool
    refit: bool = False
    probes: list[str]
    epochs: int
    lr: int | float
    weight_decay: int | float | str  # The only text that passes the checks is `auto`.
    seed: int
    split_seed: int | None
    device: str
    data_dir: str
    output_dir: str
    mlflow: MlflowOptions = MlflowOptions()
    variant: Any

    trainer: Section
    model: Section
    graph: Section
    transform: Section = Section.from_plain(NO_TRANSFORM)
    split: Section
    task: Section
    dataset: Section

    experiment: Any
    config_dirs: list[str]
    config_file: str | None = None
    """The user's primary config, if there was one."""

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Config":
        """A config with exactly the values of a nested mapping. None is refused or converted."""
        values = {"transform": NO_TRANSFORM, **plain}
        for group in GROUPS:
            values[group] = Section.from_plain(values[group])
        values["mlflow"] = MlflowOptions.model_construct(**plain.get("mlflow", {}))
        return cls.model_construct(**values)

    @model_serializer
    def to_plain(self) -> dict[str, Any]:
        """The nested mapping that YAML and JSON hold."""
        plain = dict(self)
        for group in GROUPS:
            plain[group] = self.section(group).to_plain()
        plain["mlflow"] = dict(self.mlflow)
        return plain

    def to_yaml(self) -> str:
        """The text of a config file that gives this config again."""
        return dump_yaml(escaped(self.to_plain()))

    def section(self, group: str) -> Section:
        return getattr(self, group)

    @property
    def root_options(self) -> dict[str, Any]:
        """The options outside the groups, such as `layers` and `lr`."""
        return {key: value for key, value in self if key not in (*GROUPS, "mlflow", "config_file")}

    @property
    def names_only_built_in_classes(self) -> bool:
        """For each of the groups. It can be asked of a config that has not been checked."""
        return all(str(self.section(group).target).startswith("gnnrun.") for group in GROUPS)

    @property
    def fold(self) -> int | str | None:
        """`split.fold`, where the split has one. It is "all" until the sweep has a job for each fold."""
        return self.split.options.get("fold")

    @property
    def num_processes(self) -> int:
        """How many share the run."""
        return self.trainer.options.get("processes") or 1

    def flatten(self) -> dict[str, Any]:
        """Every value under the key that the command line uses, such as `model` or `model.heads`."""
        return flatten(self.to_plain())

    def with_values(self, values: Mapping[str, Any]) -> "Config":
        """A copy with options set or added, by keys such as `seed` or `split.fold`. The values are not checked."""
        plain = copy.deepcopy(self.to_plain())
        for key, value in values.items():
            *parents, name = key.split(".")
            owner = plain
            for parent in parents:
                owner = owner[parent]
            owner[name] = value
        return Config.from_plain(plain)

    def architecture(self) -> dict[str, Any]:
        """The options that an encoder's weights are tied to."""
        flat = self.flatten()
        architecture = {key: flat[key] for key in ARCHITECTURE}
        for key, value in flat.items():
            # These keys become overrides under `init_from`, so those of a stranger's run must be plain names.
            if ENCODER_OPTION.fullmatch(key) and not key.endswith(REGULARIZERS):
                architecture[key] = value
        return architecture


class _Dumper(yaml.SafeDumper):
    """Puts quotes around text such as `1e3`, which PyYAML takes for text and Hydra for a number."""


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", EXPONENT, None)


def dump_yaml(content: Any) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
