"""Paths that stand for several files, such as `day_*.csv`."""

import glob
import re
from pathlib import Path

WILDCARD = re.compile(r"[*?]|\[.+\]")


def is_pattern(path: Path) -> bool:
    """A path that exists is itself, whatever signs its name has. So is each folder on the way."""
    _, rest = _existing_and_rest(path)
    return WILDCARD.search(rest) is not None


def matching_files(path: Path) -> list[Path]:
    """The files that a pattern matches, in natural order: `day_2` before `day_10`. Empty for any other path."""
    folder, rest = _existing_and_rest(path)
    if not WILDCARD.search(rest):
        return []
    files = _glob(folder, rest)
    if not files:  # As in `export [final] *.csv`.
        files = _glob(folder, rest.replace("[", "[[]"))
    return sorted(files, key=_natural)


def is_there(path: Path) -> bool:
    """Whether it exists, or matches a file."""
    return path.exists() or bool(matching_files(path))


def names_within(pattern: Path, files: list[Path]) -> list[str]:
    """Short names that tell the files apart: their paths from the folder in which the pattern starts."""
    folder, _ = _existing_and_rest(pattern)
    return [file.relative_to(folder).as_posix() for file in files]


def _existing_and_rest(path: Path) -> tuple[Path, str]:
    existing = next((part for part in (path, *path.parents) if part.exists()), Path())
    return existing, "" if existing == path else str(path.relative_to(existing))


def _glob(folder: Path, pattern: str) -> list[Path]:
    """As a shell does, and unlike `Path.glob`, it passes over hidden files such as macOS's `._day_1.csv`."""
    found = (folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return [path for path in found if path.is_file()]


def _natural(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"([0-9]+)", path.as_posix().casefold())  # Every second piece is a number.
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path.as_posix()
