"""Opening the saved run that a command names, and reading the options that come with it."""

from typing import Any

from gnnrun.cli.console import warn
from gnnrun.errors import InputError
from gnnrun.inference.opening import find_run
from gnnrun.store.folders import RunFolder
from gnnrun.store.user_code.code import UserCode

TABLES = "gnnrun.datasets.own.tables.UserTables"


def open_run(name: str) -> RunFolder:
    """It repeats the run's warnings, which hold for whatever is done with it."""
    folder = find_run(name)
    for warning in folder.result().warnings:
        warn(warning)
    return folder


def read_values(lines: list[str], run: RunFolder, trust: bool) -> dict[str, Any]:
    """The value of each `key=value`, read as the run's classes want it. Those from outside gnnrun need `trust`."""
    if not lines:
        return {}
    from gnnrun.cli.config.marks import Marks  # These bring in Hydra.
    from gnnrun.cli.config.overrides import by_key

    result = run.result()
    code = UserCode.stored(run.path, result.code, [result.config], trust)
    marks = Marks(lambda: code)
    configs = [result.config]
    if result.config.dataset.is_built_in:  # New data may be tables, even if the run's own was not.
        configs.append(result.config.with_values({"dataset._target_": TABLES}))
    values = {}
    for typed in by_key(lines).values():
        argument = marks.quote(typed, configs)
        override = argument.parse()
        if override.is_sweep_override():
            raise InputError(f"{typed.line}: this command takes one value for each key.")
        values[argument.key] = _unescaped(override.value())
    return values | marks.absolute_paths(values, result.config)


def _unescaped(value: Any) -> Any:
    """Quoting escapes `${` for OmegaConf, which these values never pass through."""
    if isinstance(value, list):
        return [_unescaped(item) for item in value]
    if isinstance(value, str):
        return value.replace(r"\${", "${")
    return value
