"""The copy of a user's modules that a run, sweep or search keeps in its folder `code/`."""

import contextlib
import hashlib
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.files import sync, write_bytes
from gnnrun.store.records import CopiedModule
from gnnrun.store.user_code.sources import Source


def write_copy(folder: Path, name: str, source: Source) -> CopiedModule:
    """Saves the module `name`, unless it is there already. Returns the entry by which `read_copy` finds it."""
    copy = _path_of_copy(folder, name, source.path)
    is_there = copy.is_file() and copy.read_bytes() == source.text
    if not is_there:
        copy.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(copy, source.text, durable=True)
        sync(copy.parent.parent)  # The folder that holds the copy may be new too.
    return CopiedModule(path=str(source.path), sha256=hashlib.sha256(source.text).hexdigest())


def read_copy(folder: Path, name: str, entry: CopiedModule) -> Source:
    """The module `name` as it was saved. If the copy is damaged, an original that has not changed serves as well."""
    original = Path(entry.path)
    copy = _path_of_copy(folder, name, original)
    for path in (copy, original):
        text = _read_if_possible(path)
        if text is not None and hashlib.sha256(text).hexdigest() == entry.sha256:
            return Source(original, text)
    raise InputError(f"{copy} is missing or is not the code that was trained with. Restore it, or start a new run.")


def _path_of_copy(folder: Path, name: str, original: Path) -> Path:
    path = folder.joinpath("code", *name.split("."))
    if original.name == "__init__.py":
        return path / "__init__.py"
    return path.with_name(f"{path.name}.py")


def _read_if_possible(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        if path.is_file():  # Reading a pipe or a device might never end.
            return path.read_bytes()
    return None
