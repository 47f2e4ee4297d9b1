"""New data for a model that was trained on several tables. Each table's name is an option that replaces its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.data.records import Record
from gnnrun.datasets.own.schema.spec import EXAMPLES, Schema, checked_schema
from gnnrun.errors import InputError
from gnnrun.inference.new_data.reader import Options, Reader, Warn
from gnnrun.inference.saved_model import Trained
from gnnrun.store.config import Config
from gnnrun.system.patterns import is_there


class SchemaReader(Reader):
    """The tables are the history that examples are scored against, so one that is not given is that of training."""

    keeps_files_of_training = True

    def __init__(self, trained: Trained, config: Config, inferred_options: Options) -> None:
        super().__init__(trained, config, inferred_options)
        self.schema: Schema = checked_schema(inferred_options["trained_schema"])
        self.files = list(self.schema.files)
        self.option_names = list(dict.fromkeys([*self.option_names, *self.files]))

    @property
    def files_of_training(self) -> list[str]:
        return self.files

    def takes(self, name: str, kind: type) -> bool:
        return kind is pd.DataFrame if name in self.files else super().takes(name, kind)

    def read(self, changes: Options, warn: Warn) -> Record:
        given = {name: self.as_source(name, changes[name]) for name in self.files if changes.get(name) is not None}
        options: dict[str, Any] = {name: value for name, value in changes.items() if name not in self.files}
        if options.get("schema") is not None:
            options |= {"schema": self.as_source("schema", options["schema"]), "trained_schema": None}
        else:
            self._require_files(given)
        if EXAMPLES in given or "schema" in options:
            options[EXAMPLES] = given.pop(EXAMPLES, None)
        return self.read_with(self.options | options | {"tables": given})

    def _require_files(self, given: Mapping[str, Any]) -> None:
        for name, spec in self.schema.files.items():
            path = (self.options.get(EXAMPLES) if name == EXAMPLES else None) or spec.path
            if name not in given and not is_there(Path(path)):
                raise InputError(f"The model needs dataset.{name} too, since the file of training is not there.")
