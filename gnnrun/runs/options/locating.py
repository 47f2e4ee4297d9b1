"""From a `_target_` to the class that it names."""

import pkgutil

from gnnrun.errors import InputError
from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.user_code.code import UserCode
from gnnrun.store.user_code.trust import is_pyg_transform


def locate(target: object, label: str, folders: list[str], code: UserCode) -> type:
    if not isinstance(target, str):
        raise InputError(f"{label} has no _target_. Its config file must name a class.")
    if target in MOVED_CLASSES:
        raise InputError(f"{label}: {target} has moved. In its config file, write _target_: {MOVED_CLASSES[target]}")
    module, _, name = target.rpartition(".")
    try:
        # A config folder must not stand in for these, since they are loaded without --trust.
        is_installed = target.startswith("gnnrun.") or is_pyg_transform(target)
        found = pkgutil.resolve_name(f"{module}:{name}") if is_installed else code.load(module, name, folders)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{label}: cannot load {target} ({error}). Your own modules go in the --config-dir folder."
        ) from error
    if not isinstance(found, type):
        raise InputError(f"{label}: _target_ must be a class, and {target} is not.")
    return found
