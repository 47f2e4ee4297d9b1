"""Classes from installed packages. They are not copied, so a run notes enough to tell later if they have changed."""

import hashlib
import sys
from importlib import metadata
from pathlib import Path

from gnnrun.store.records import InstalledModule


def describe_installed(module: str, component: object) -> InstalledModule:
    """The version of the module's package, and a hash of the file that defines `component`, a class from it."""
    package = module.partition(".")[0]
    defining_module = getattr(component, "__module__", module)
    return InstalledModule(version=_version_of(package), sha256=_hash_of_file(defining_module))


def describe_change(module: str, before: InstalledModule, now: InstalledModule) -> str:
    """A warning for a run that began with `before`."""
    if before.version != now.version:
        return f"This run began with {module} {before.version}, and {now.version} is installed. Results may differ."
    return f"The installed module {module} has been edited since this run began. Results may differ."


def _version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:  # It has another name for pip, or is merely on the path.
        return str(getattr(sys.modules.get(package), "__version__", "without a version"))


def _hash_of_file(module: str) -> str:
    """Empty for a module that has no file."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if file is None or not Path(file).is_file():
        return ""
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()
