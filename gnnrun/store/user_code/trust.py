"""Opening somebody else's folder runs none of their code, unless the user says that they trust it."""

import re

from gnnrun.errors import InputError, listing
from gnnrun.store.config import Config
from gnnrun.store.spelling import GROUPS


def foreign_targets(config: Config) -> list[str]:
    """The `_target_`s that name code from outside gnnrun, and `model.conv` if it does."""
    targets = [str(config.section(group).target) for group in GROUPS]
    targets += [target for group in GROUPS for target in config.section(group).inner_targets]
    foreign = [target for target in targets if not _is_gnnruns_own(target) and not is_pyg_transform(target)]
    conv = own_conv(config)
    return foreign if conv is None else [*foreign, conv]


def is_pyg_transform(target: str) -> bool:
    """PyG's transforms only compute, so they are as safe as gnnrun's own classes."""
    return re.fullmatch(r"torch_geometric\.transforms\.[A-Z][A-Za-z]*", target) is not None


def own_conv(config: Config) -> str | None:
    """`model.conv` if it is MODULE.CLASS. Any other value is only ever looked up in the list of PyG's layers."""
    conv = config.model.options.get("conv")
    return conv if config.model.is_built_in and isinstance(conv, str) and "." in conv else None


def require_trust(config: Config, trust: bool) -> None:
    """Refuses a stored config that names such code, unless `trust` is given."""
    targets = foreign_targets(config)
    if targets and not trust:
        raise InputError(f"This run names code from outside gnnrun ({listing(targets)}). If you trust it, add --trust.")


def _is_gnnruns_own(target: str) -> bool:
    """gnnrun's own classes are safe to build, since each must keep its group's contract.

    A private name, or a path of attributes after a colon, could lead out of the package again.
    """
    return target.startswith("gnnrun.") and "._" not in target and ":" not in target
