"""Writing files whole or not at all, and reading JSON records."""

import errno
import json
import math
import os
import secrets
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import ValidationError

from gnnrun.errors import InputError
from gnnrun.store.migrations.records import FORMAT, upgrade_record
from gnnrun.store.records import StoredFile

Stored = TypeVar("Stored", bound=StoredFile)

FORMULA = r"\s*(?:=|[-+@].*[(|!=]|[-+][\d.]+\s*[-+*/^&])"


class Damaged(InputError):
    """A stored file is missing, cut short or overwritten."""


def write_bytes(path: Path, content: bytes | memoryview, durable: bool = False) -> None:
    """If this fails, as on a full disk, the old file is untouched. A `durable` file outlasts a power cut."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with scratch.open("wb") as file:
            file.write(content)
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
    write_bytes(path, text.encode(errors="backslashreplace"), durable)


def read_json(path: Path, kind: type[Stored], remedy: str = "") -> Stored:
    """`remedy` ends the message if the file is damaged."""
    try:
        content = json.loads(path.read_bytes())
        version = int(content["format"])
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, from a newer gnnrun. Upgrade gnnrun to open it.")
        return kind.model_validate(upgrade_record(content))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise Damaged(f"{path} is damaged or was not written by gnnrun ({_fault(error)}). {remedy}".strip()) from error


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        if not first["loc"]:
            return first["msg"].removeprefix("Value error, ")
        return f"{'.'.join(map(str, first['loc']))} is missing or wrong"
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_bytes(path, as_text(table).to_csv(index=False, lineterminator="\n").encode())


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Puts an apostrophe before text that a spreadsheet would run as a formula. `-5` and `@name` stay as they are."""

    def guard(values: pd.Series) -> pd.Series:
        text = values.astype("str")
        return values.mask(text.str.match(FORMULA, na=False), "'" + text)

    guarded = table.assign(**{name: guard(table[name]) for name in table.select_dtypes(exclude=["number", "bool"])})
    return guarded.set_axis(guard(table.columns.to_series()), axis=1)


def finite(metrics: dict[str, float]) -> dict[str, float]:
    """JSON has no NaN, so an undefined metric is left out."""
    return {
        name: value if isinstance(value, int) else float(value)
        for name, value in metrics.items()
        if math.isfinite(value)
    }
