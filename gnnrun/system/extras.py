"""Libraries that gnnrun needs only for some work, and that may not be installed."""

import importlib
from types import ModuleType

from gnnrun.errors import InputError


def require_extra(module: str, extra: str, package: str = "") -> ModuleType:
    """Imports `module`, or tells the user what to install.

    `extra` is the optional dependency of gnnrun that has it. `package` is its name for pip, where that is not the
    name that is imported.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if not package:
            package = module.partition(".")[0]
        raise InputError(f"This needs {package}, from gnnrun's extra `{extra}`. Run: pip install {package}") from error
