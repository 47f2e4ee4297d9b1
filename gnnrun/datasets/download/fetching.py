"""How a public data set gets its raw files into its folder of `data_dir`."""

import gzip
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from gnnrun.datasets.download.archives import unpack
from gnnrun.datasets.download.checksums import verify
from gnnrun.datasets.download.staging import move_missing, scratch_folder_for
from gnnrun.errors import InputError

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")

Content = TypeVar("Content")


@dataclass(frozen=True)
class Source:
    """Where some raw files of a data set are published."""

    url: str
    """A single file, a folder ending in /, or an archive. A file that is named here without its .gz is unpacked."""
    names: Sequence[str]
    """The files that the data set needs. For an archive, these may be patterns such as `*/train/*.off`."""
    optional: Sequence[str] = ()
    """Files that are taken from an archive if it has them. Their absence starts no download."""

    @property
    def file_name(self) -> str:
        """The last part of the address, which is empty for a folder."""
        return urlsplit(self.url).path.rpartition("/")[2]

    @property
    def is_archive(self) -> bool:
        return self.file_name.endswith(ARCHIVE_SUFFIXES) and self.file_name not in self.names

    def missing_from(self, folder: Path) -> list[str]:
        return [name for name in self.names if not any(folder.glob(name))]

    def __str__(self) -> str:
        files = ", ".join(self.names)
        if self.optional:
            files += f", and each of {', '.join(self.optional)} that is there,"
        if self.is_archive:
            return f"{files} from the archive {self.url}"
        return f"{files} from {self.url}"


def fetch(folder: Path, sources: Sequence[Source], try_reading: Callable[[Path], object] | None = None) -> None:
    """Downloads what `folder` lacks, all of it or nothing. Files that are there are neither checked nor replaced.

    `try_reading` is given a complete copy of the folder, and no new file is kept if it raises.
    """
    wanted = _missing_sources(folder, sources)
    if not wanted:
        return
    with scratch_folder_for(folder, "; ".join(map(str, wanted))) as scratch:
        staged = scratch / "files"
        staged.mkdir()
        for source in wanted:
            _download_source(source, staged, scratch)
        new_files = _files_in(staged)
        for relative_path in new_files:
            verify(staged / relative_path, folder / relative_path)
        if try_reading is not None:
            _copy_files(folder, staged)
            try_reading(staged)
        move_missing(_optional_first(new_files, wanted), staged, folder)


def fetch_and_read(folder: Path, sources: Sequence[Source], read: Callable[[Path], Content], name: str) -> Content:
    """Returns `read(folder)`, after downloading what the folder lacks. A download is kept only if it can be read.

    `name` says in an error what kind of files these are.
    """
    fetch(folder, sources, try_reading=read)
    try:
        return read(folder)
    except Exception as error:
        raise unreadable(name, folder, error) from error


def unreadable(name: str, folder: Path, cause: Exception) -> InputError:
    """The error for raw files that are there, but damaged."""
    return InputError(
        f"Could not read the {name} files under {folder} ({type(cause).__name__}: {cause}). "
        "Delete the data set's folder to download it again."
    )


def require_files(folder: Path, pattern: str, publisher: str) -> list[Path]:
    """Finds files that the user must get by hand, since no program may fetch them or they have no stable address."""
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise InputError(
            f"There is no {pattern} in {folder}. Get it from {publisher} and put it there, or set data_dir."
        )
    return paths


def _missing_sources(folder: Path, sources: Sequence[Source]) -> list[Source]:
    """The sources, narrowed to the files that `folder` lacks."""
    narrowed = [replace(source, names=source.missing_from(folder)) for source in sources]
    return [source for source in narrowed if source.names]


def _download_source(source: Source, staged: Path, scratch: Path) -> None:
    from gnnrun.datasets.download.downloader import download  # Slow to import.

    if source.is_archive:
        archive = scratch / source.file_name
        download(source.url, archive)
        unpack(archive, [*source.names, *source.optional], staged)
        missing = source.missing_from(staged)
        if missing:
            raise ValueError(f"the archive has no {', '.join(missing)}")
    elif source.file_name == f"{source.names[0]}.gz":
        packed = scratch / source.file_name
        download(source.url, packed)
        with gzip.open(packed) as content, (staged / source.names[0]).open("wb") as file:
            shutil.copyfileobj(content, file)
    elif source.file_name:
        download(source.url, staged / source.names[0])
    else:
        for name in source.names:
            download(source.url + name, staged / name)


def _files_in(folder: Path) -> list[Path]:
    """Paths relative to `folder`, at any depth."""
    return [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]


def _copy_files(folder: Path, staged: Path) -> None:
    for relative_path in _files_in(folder):
        copy = staged / relative_path
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / relative_path, copy)


def _optional_first(relative_paths: list[Path], sources: Sequence[Source]) -> list[Path]:
    """Moved in this order, the files of a command that is killed halfway are seen to be incomplete."""
    optional = {name for source in sources for name in source.optional}
    return sorted(relative_paths, key=lambda path: str(path) not in optional)
