"""Writing files whole or not at all."""

import json
import math
import os
import secrets
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.runs.migrations import FORMAT, upgrade_record

FORMULA = r"\s*(?:=|[-+@].*[(|!=]|[-+][\d.]+\s*[-+*/^&])"


def write_bytes(path: Path, content: bytes | memoryview, durable: bool = False) -> None:
    """If this fails, as on a full disk, the old file is untouched."""
    scratch = path.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        with scratch.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_bytes(path, json.dumps(content, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        version = int(content["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged or was not written by gnnrun ({error}).") from error
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, from a newer gnnrun. Upgrade gnnrun to open it.")
    return upgrade_record(content)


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
