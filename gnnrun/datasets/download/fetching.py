"""Filling a data set's folder, so that `data_dir` only ever gains complete raw files."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from gnnrun.datasets.download.archives import unpack
from gnnrun.datasets.download.checksums import verify
from gnnrun.errors import InputError

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class Source:
    """`url` is a file, a folder ending in /, or an archive, whose `names` may be patterns.

    `extras` are taken from an archive if it has them, but their absence starts no download.
    """

    url: str
    names: Sequence[str]
    extras: Sequence[str] = ()

    @property
    def file_name(self) -> str:
        return urlsplit(self.url).path.rpartition("/")[2]

    @property
    def is_archive(self) -> bool:
        return self.file_name.endswith(ARCHIVE_SUFFIXES) and self.file_name not in self.names

    def missing_from(self, folder: Path) -> list[str]:
        return [name for name in self.names if not any(folder.glob(name))]

    def __str__(self) -> str:
        extras = f", and each of {', '.join(self.extras)} that is there," if self.extras else ""
        return f"{', '.join(self.names)}{extras} from {'the archive ' if self.is_archive else ''}{self.url}"


def provide(folder: Path, sources: Sequence[Source], try_reading: Callable[[Path], object] | None = None) -> None:
    """Downloads what `folder` lacks. Files that are there are neither checked nor replaced.

    `try_reading` is given a complete copy of the folder before any new file is kept.
    """
    wanted = [replace(source, names=missing) for source in sources if (missing := source.missing_from(folder))]
    if not wanted:
        return
    with staging_for(folder, wanted) as staging:
        staged = staging / "files"
        staged.mkdir()
        for source in wanted:
            _download_source(source, staged, staging)
        new = [path.relative_to(staged) for path in sorted(staged.rglob("*")) if path.is_file()]
        for name in new:
            verify(staged / name, folder / name)
        if try_reading is not None:
            _copy_files(folder, staged)
            try_reading(staged)
        # Extras go first, so that a command that is killed here leaves a folder that is seen to be incomplete.
        extras = {extra for source in wanted for extra in source.extras}
        move_missing(sorted(new, key=lambda name: str(name) not in extras), staged, folder)


@contextlib.contextmanager
def staging_for(folder: Path, wanted: Sequence[Source]) -> Iterator[Path]:
    """A scratch folder on the same disk as `folder`. Any failure removes it and says what to do by hand."""
    try:
        anchor = next(parent for parent in folder.parents if parent.exists())
        with tempfile.TemporaryDirectory(prefix=".download-", dir=anchor) as staging:
            yield Path(staging)
    except Exception as error:
        cause = str(error)[:300] or type(error).__name__
        raise InputError(
            f"Could not download the data set ({cause}). Put these files in {folder}, "
            f"or point data_dir at a folder that has them: {'; '.join(map(str, wanted))}"
        ) from error


def move_missing(names: Sequence[Path], staged: Path, folder: Path) -> None:
    for name in names:
        destination = folder / name
        if not destination.exists():
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staged / name, destination)


def _copy_files(folder: Path, staged: Path) -> None:
    for path in folder.rglob("*"):
        if path.is_file():
            copy = staged / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def _download_source(source: Source, staged: Path, scratch: Path) -> None:
    from gnnrun.datasets.download.downloader import download

    if source.is_archive:
        archive = scratch / source.file_name
        download(source.url, archive)
        unpack(archive, [*source.names, *source.extras], staged)
        if missing := source.missing_from(staged):
            raise ValueError(f"the archive has no {', '.join(missing)}")
    elif source.file_name:
        download(source.url, staged / source.names[0])
    else:
        for name in source.names:
            download(source.url + name, staged / name)
