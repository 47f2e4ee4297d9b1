"""The sweep axes and the variants of a config file, as the overrides that they stand for."""

import re
from dataclasses import replace

from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.setting import Setting
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_override

PARAMS = ("hydra", "sweeper", "params")
SINGLE_VALUED = (
    *ALL_GROUPS,
    *("layers", "hidden", "dropout", "self_loops", "normalization", "aggregation", "skip", "feature_norm"),
    *("drop_edge", "pooling", "freeze", "refit", "epochs", "lr", "weight_decay", "seed", "split_seed", "device"),
    "variant",
)
"""The keys for which a list, or text with a comma, can only mean a sweep."""
SWEEP_FUNCTION = re.compile(r"(choice|range|glob|interval|tag|sort|shuffle|int|float)\(.*\)")
NUMBERS = re.compile(r"[-+.\de]+(, *[-+.\de]+)+")


def is_sweep(setting: Setting) -> bool:
    """Whether a value is several, as in `layers: [2, 4]`, `model: gcn,gat` or `seed: range(5)`."""
    value = setting.value
    if not isinstance(value, str):
        return isinstance(value, list) and setting.key in (*SINGLE_VALUED, "init_from")
    if setting.key in SINGLE_VALUED:
        return bool(SWEEP_FUNCTION.fullmatch(value)) or ("," in value and "${" not in value)
    # Of the other options some take lists, and a group's file may give its class any text.
    return setting.counts_as_typed and bool(SWEEP_FUNCTION.fullmatch(value) or NUMBERS.fullmatch(value))


def axis_of(setting: Setting) -> Argument:
    """From a line under `hydra.sweeper.params`, or from a value that is a sweep."""
    key = setting.key.removeprefix("hydra.sweeper.params.")
    if isinstance(setting.value, list):
        values = ",".join(as_override(value) for value in setting.value)
        text = f"choice({values})"
    else:
        text = setting.value if isinstance(setting.value, str) else as_override(setting.value)
    return replace(_argument(f"{key}={text}", setting), commas_sweep=True)


def lines_of_variant(setting: Setting) -> list[Argument]:
    """A variant is a list of overrides, or a mapping from keys to values."""
    _, name, *keys = setting.keys
    if keys:
        key = ".".join(map(str, keys))
        return [_argument(f"{key}={as_override(setting.value)}", setting)]
    lines = setting.value or []
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise setting.refusal(f"the variant {name} must be a list of overrides, such as [skip=residual, layers=8].")
    return [_argument(line, setting) for line in lines]


def _argument(line: str, setting: Setting) -> Argument:
    try:
        return replace(Argument.read(line), origin=setting)
    except InputError as error:
        raise setting.refusal(str(error)) from error
