"""Writing bytes, JSON and CSV so that a file is whole or not there at all, and reading JSON back."""

import contextlib
import errno
import json
import math
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TypeVar

import pandas as pd
from pydantic import ValidationError

from gnnrun.errors import InputError
from gnnrun.store.delimited import write_delimited
from gnnrun.store.migrations.records import FORMAT, upgrade_record
from gnnrun.store.records import StoredFile

Stored = TypeVar("Stored", bound=StoredFile)


class Damaged(InputError):
    """A stored file is missing, cut short or overwritten."""


def write_bytes(path: Path, content: bytes | memoryview, durable: bool = False) -> None:
    with writing(path, durable) as file:
        file.write(content)


@contextlib.contextmanager
def writing(path: Path, durable: bool = False) -> Iterator[BinaryIO]:
    """If this fails, as on a full disk, the old file is untouched. A `durable` file outlasts a power cut."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with scratch.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
        if durable:
            sync(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Waits until a file's content, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def write_json(path: Path, record: StoredFile, durable: bool = False) -> None:
    text = json.dumps(record.to_plain(), indent=2, ensure_ascii=False) + "\n"
    write_bytes(path, text.encode(errors="backslashreplace"), durable)  # A file's name may not be valid Unicode.


def read_json(path: Path, kind: type[Stored], remedy: str = "") -> Stored:
    """A record of any format so far, brought up to date. `remedy` ends the message if the file is damaged."""
    try:
        content = json.loads(path.read_bytes())
        version = int(content["format"])
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, from a newer gnnrun. Upgrade gnnrun to open it.")
        return kind.model_validate(upgrade_record(content))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged or was not written by gnnrun ({_fault(error)}). {remedy}".strip()) from error


def _fault(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    key = ".".join(str(part) for part in first["loc"])
    if key:
        return f"{key} is missing or wrong"
    return first["msg"].removeprefix("Value error, ")


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with writing(path) as file:
        write_delimited(file, table)


def finite(metrics: dict[str, float]) -> dict[str, float]:
    """The metrics as plain Python numbers. JSON has no NaN, so an undefined one is left out."""
    plain: dict[str, float] = {}
    for name, value in metrics.items():
        if math.isfinite(value):
            plain[name] = value if isinstance(value, int) else float(value)
    return plain
