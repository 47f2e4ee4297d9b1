"""Leaving out of an exported model what predicting does not need, since the model is handed to others."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnrun.inference.saved_model import ENCODER_PREFIX, HEAD_PREFIX, Trained
from gnnrun.store.config import Config
from gnnrun.store.records import Code, CopiedModule
from gnnrun.store.spelling import GROUPS

NOWHERE = "/not-exported"
"""Stands for the folder of any file. Unlike a relative path, it finds nothing by chance."""


def trimmed(trained: Trained, column_names: Collection[str]) -> Trained:
    """`column_names` are kept even if they look like paths."""
    weights = trained.weights
    if trained.fitted.shape is not None:  # Format 1 has none, and other names for some of the head's weights.
        weights = {name: value for name, value in weights.items() if name.startswith((ENCODER_PREFIX, HEAD_PREFIX))}
    return replace(
        trained,
        config=_trimmed_config(trained.config, column_names),
        inferred_options=_without_paths(trained.inferred_options, "", column_names),
        weights=weights,
        warnings=(),
    )


def code_without_paths(code: Code) -> Code:
    modules = {
        name: CopiedModule(path=f"{NOWHERE}/{name}/{Path(copied.path).name}", sha256=copied.sha256)
        for name, copied in code.modules.items()
    }
    return Code(modules=modules, installed=code.installed)


def _trimmed_config(config: Config, column_names: Collection[str]) -> Config:
    plain = _without_paths(config.to_plain(), "", column_names)
    for group in GROUPS:  # A config file may have been chosen by its path.
        plain[group]["_choice_"] = Path(config.section(group).choice).name
    plain.update(mlflow={}, config_dirs=[], experiment=None, variant=None, data_dir=NOWHERE, output_dir=NOWHERE)
    if config.init_from is not None:
        plain["init_from"] = NOWHERE
    return Config.from_plain(plain)


def _without_paths(value: Any, key: str, column_names: Collection[str]) -> Any:
    """The command line has made each path absolute. What is left of one says that a file was given, and its format."""
    match value:
        case dict():
            return {name: _without_paths(item, name, column_names) for name, item in value.items()}
        case list():
            return [_without_paths(item, key, column_names) for item in value]
        case str() if Path(value).is_absolute() and value not in column_names:
            return f"{NOWHERE}/{key}{Path(value).suffix}"
    return value
