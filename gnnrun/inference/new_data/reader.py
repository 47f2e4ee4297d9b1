"""The data set that reads new data for a trained model, and the options that it is given."""

import os
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data.features.given import GivenFeatures
from gnnrun.data.records import Record
from gnnrun.errors import InputError
from gnnrun.inference.saved_model import Trained
from gnnrun.options import Text
from gnnrun.runs.options.components import Component
from gnnrun.store.config import Config, Section

Warn = Callable[[str], None]
Options = Mapping[str, Any]
"""A data set's options, without `dataset.` in front."""


class Reader:
    """A data set's class, with the options of training."""

    keeps_files_of_training = False
    """Whether a call from Python may leave a table out."""

    def __init__(self, trained: Trained, config: Config, inferred_options: Options) -> None:
        self._trained = trained
        self._config = config
        self.component = Component(config, "dataset", trained.code)
        self.inferred_options = inferred_options
        parameters = self.component.parameters
        # A class that wraps one of gnnrun's readers passes on what that inferred, and may not take it itself.
        taken = {key: value for key, value in inferred_options.items() if key in parameters}
        self.options = config.dataset.options | taken
        self.option_names = [name for name in config.dataset.options if not name.startswith("_")]
        self.training_files: tuple[str, ...] = getattr(self.component.source, "training_files", ())
        """Options that name files which only training reads, since the run saves what it learns from them."""
        self.files = [name for name in self.option_names if self._names_a_file(name)]
        """The options that name new data."""

    @property
    def trained_columns(self) -> Mapping[str, str]:
        return self.inferred_options.get("trained_columns", self.options.get("trained_columns", {}))

    @property
    def files_of_training(self) -> list[str]:
        return [name for name in self.files if self.options[name]]

    def takes(self, name: str, kind: type) -> bool:
        """Whether the option's annotation names this type, such as `pd.DataFrame`."""
        return kind in _parts_of(self.component.parameters[name].annotation)

    def read(self, changes: Options, warn: Warn) -> Record:
        """The data that the options name after `changes`, which need have no labels."""
        changes = self._checked(changes, warn)
        options = self.options | changes
        if "trained_columns" in options:  # A column that is named now wins over that of training.
            trained_columns = options["trained_columns"]
            options["trained_columns"] = {key: name for key, name in trained_columns.items() if key not in changes}
        return self.read_with(options)

    def read_with(self, options: Options) -> Record:
        dataset = Component(with_dataset(self._config, options), "dataset", self._trained.code)
        problems = dataset.problems()
        if problems:
            raise InputError(*problems)
        return dataset.read(predicting=True)

    def _names_a_file(self, name: str) -> bool:
        if name not in self.component.parameters or name in self.training_files:
            return False
        return name == "path" or Text.PATH in _parts_of(self.component.parameters[name].annotation)

    def _checked(self, changes: Options, warn: Warn) -> dict[str, Any]:
        checked = {}
        for name, value in changes.items():
            if name in self.training_files:
                warn(f"dataset.{name} is not read, since the model keeps the graph that it was trained with.")
            elif name in self.files and value is not None:
                checked[name] = self.as_source(name, value)
            else:
                checked[name] = value

        kept = [name for name in self.files_of_training if name not in changes]
        if "nodes" in changes and "node_features" in kept and GivenFeatures.of(self.inferred_options).follow_the_table:
            raise InputError(
                "The rows of training's dataset.node_features belong to training's table of nodes. Give "
                "dataset.node_features=FILE for the new one."
            )
        if any(name in changes for name in self.files):
            for name in kept:
                warn(
                    f"dataset.{name} is not given, so the file of training is read with the new data: "
                    f"{self.options[name]}. If that is not meant, give dataset.{name}=FILE too."
                )
        return checked

    def as_source(self, name: str, value: Any) -> Any:
        if isinstance(value, str | os.PathLike):
            return full_path(value)
        forms = {pd.DataFrame: "a pandas DataFrame", Mapping: "a mapping of arrays", np.ndarray: "an array"}
        taken = {kind: words for kind, words in forms.items() if self.takes(name, kind)}
        is_matrix = sparse.issparse(value) and np.ndarray in taken
        if not isinstance(value, tuple(taken)) and not is_matrix:
            wanted = " or ".join([*taken.values(), "a path"])
            raise InputError(f"dataset.{name} must be {wanted}, and its type is {full_name(type(value))}.")
        return value


def full_path(path: str | os.PathLike[str]) -> str:
    return str(Path(path).expanduser().resolve())


def full_name(kind: type) -> str:
    """`list`, or `polars.DataFrame`."""
    package = kind.__module__.partition(".")[0]
    return kind.__name__ if package == "builtins" else f"{package}.{kind.__name__}"


def has_given_edges(config: Config) -> bool:
    """Whether the graph's edges come with the data, and are not built."""
    return config.graph.target.endswith(".Given")


def with_dataset(config: Config, options: Options, target: str | None = None) -> Config:
    """Unlike `Config.with_values`, it copies no value, since one may be a DataFrame."""
    section = config.dataset
    plain = {"_choice_": section.choice, "_target_": section.target if target is None else target, **options}
    return config.model_copy(update={"dataset": Section.from_plain(plain)})


def _parts_of(annotation: Any) -> list[Any]:
    """A type, and all that it is made of: `Mapping[str, Any] | None` has the parts `Mapping` and `str`."""
    inner = [part for argument in typing.get_args(annotation) for part in _parts_of(argument)]
    return [annotation, typing.get_origin(annotation), *inner]
