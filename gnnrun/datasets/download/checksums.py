"""Checking a downloaded file before it is kept."""

import functools
import hashlib
from importlib import resources
from pathlib import Path

WEB_PAGE_STARTS = (b"<!doctype html", b"<html")


def verify(downloaded: Path, destination: Path) -> None:
    """Raises `ValueError` if the file is empty, is a web page, or lacks the checksum that is known for `destination`.

    `destination` is the path in `data_dir` that the file is meant for.
    """
    with downloaded.open("rb") as file:
        start = file.read(256).strip().lower()
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    if not start:
        raise ValueError(f"{destination.name} came empty")
    if start.startswith(WEB_PAGE_STARTS):
        raise ValueError(f"a web page came in place of {destination.name}")
    expected = known_checksum(destination)
    if expected is not None and checksum != expected:
        raise ValueError(f"{destination.name} has the SHA-256 checksum {checksum}, and should have {expected}")


def verify_known(staged: Path, folder: Path) -> None:
    """Verifies those of the files in `staged` whose checksum is known. They are meant for `folder`."""
    for path in staged.rglob("*"):
        destination = folder / path.relative_to(staged)
        if known_checksum(destination) is not None:
            verify(path, destination)


def known_checksum(destination: Path) -> str | None:
    """The SHA-256 checksum that checksums.txt lists for a path in `data_dir`, if it lists one."""
    for relative_path, checksum in _checksums_by_path().items():
        if destination.match(relative_path):
            return checksum
    return None


@functools.cache
def _checksums_by_path() -> dict[str, str]:
    listed = resources.files(__package__).joinpath("checksums.txt").read_text("ascii")
    checksums = {}
    for line in listed.splitlines():
        if not line.startswith("#"):
            checksum, relative_path = line.split()
            checksums[relative_path] = checksum
    return checksums
