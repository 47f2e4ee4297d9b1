"""What the publishers' files must hold."""

import functools
import hashlib
from importlib import resources
from pathlib import Path


def verify(downloaded: Path, destination: Path) -> None:
    """Raises `ValueError` unless the file is fit to go to `destination`, a path in `data_dir`."""
    with downloaded.open("rb") as file:
        start = file.read(256).strip().lower()
        file.seek(0)
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if not start:
        raise ValueError(f"{destination.name} came empty")
    if start.startswith((b"<!doctype html", b"<html")):
        raise ValueError(f"a web page came in place of {destination.name}")
    expected = known_checksum(destination)
    if expected is not None and found != expected:
        raise ValueError(f"{destination.name} has the SHA-256 checksum {found}, and should have {expected}")


def known_checksum(destination: Path) -> str | None:
    for place, checksum in _checksums().items():
        if destination.match(place):
            return checksum
    return None


@functools.cache
def _checksums() -> dict[str, str]:
    lines = resources.files(__package__).joinpath("checksums.txt").read_text("ascii").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    return {place: checksum for checksum, place in rows}
