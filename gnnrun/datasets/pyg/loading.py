"""Getting the graphs out of a PyG data set class, without letting it write into `data_dir`.

Left alone, such a class downloads straight into its root and caches what it has processed there. But the root may be
read-only, a cache can go stale, and a download that breaks off leaves half a file. So each class is opened through a
subclass that overrides PyG's public `raw_dir`, `processed_dir` and `has_download`.

PyG takes seconds to import, so nothing here imports it before it is called.
"""

import contextlib
import io
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gnnrun.datasets.download.checksums import verify_known
from gnnrun.datasets.download.fetching import Source, fetch_and_read, unreadable
from gnnrun.datasets.download.staging import move_missing, scratch_folder_for
from gnnrun.errors import InputError

if TYPE_CHECKING:
    from torch_geometric.data import Data


def load_published(dataset_class: type, folder: Path, sources: Sequence[Source], **arguments: Any) -> list["Data"]:
    """The graphs of a named data set. gnnrun downloads the raw files into `folder`, and PyG only reads them."""

    def read(raw_dir: Path) -> list["Data"]:
        offline_class = _subclass(dataset_class, raw_dir=str(raw_dir), has_download=False)
        return _process(offline_class, raw_dir.parent, arguments).graphs

    return fetch_and_read(folder, sources, read, dataset_class.__name__)


def load_any(dataset_class: type, root: Path, arguments: Mapping[str, Any]) -> list["Data"]:
    """The graphs of any data set class. Only the class knows its addresses, so it does its own download."""
    offline_class = _refusing_to_download(dataset_class)
    try:
        try:
            return _process(offline_class, root, arguments).graphs
        except _MissingRawFiles as missing:
            return _download_and_process(dataset_class, arguments, missing)
    except InputError:
        raise
    except Exception as error:
        raise unreadable(dataset_class.__name__, root, error) from error


class _Processed(NamedTuple):
    graphs: list["Data"]
    raw_dir: Path


class _MissingRawFiles(Exception):
    """Stops the constructor of a data set that would now download `source` into `raw_dir`."""

    def __init__(self, raw_dir: Path, source: Source) -> None:
        super().__init__(f"{raw_dir} lacks {source}")
        self.raw_dir = raw_dir
        self.source = source


def _process(dataset_class: type, root: Path, arguments: Mapping[str, Any]) -> _Processed:
    """Constructs the data set with its processed files in a scratch folder, and with PyG's chatter silenced."""
    with (
        tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch,
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        dataset = _subclass(dataset_class, processed_dir=scratch)(root=str(root), **arguments)
        # A data set that is not held in memory loads each graph from the scratch folder, so all are taken now.
        return _Processed(list(dataset), Path(dataset.raw_dir))


def _download_and_process(dataset_class: type, arguments: Mapping[str, Any], missing: _MissingRawFiles) -> list["Data"]:
    """Lets the class download into a scratch root. Its raw files are kept only once they have been processed, since a
    mirror's error page downloads without fault."""
    with scratch_folder_for(missing.raw_dir, str(missing.source)) as scratch:
        graphs, staged = _process(dataset_class, scratch, arguments)
        verify_known(staged, missing.raw_dir)
        move_missing([path.relative_to(staged) for path in staged.iterdir()], staged, missing.raw_dir)
    return graphs


def _refusing_to_download(dataset_class: type) -> type:
    """A subclass that raises `_MissingRawFiles` where `dataset_class` would download."""

    class Offline(dataset_class):
        @property
        def has_download(self) -> bool:
            # PyG's constructor asks this once the paths are known, and before it makes any folder.
            if not super().has_download:
                return False
            names = [Path(path).name for path in self.raw_paths if not Path(path).exists()]
            if names:
                url = str(getattr(self, "url", "its publisher"))
                raise _MissingRawFiles(Path(self.raw_dir), Source(url, names))
            return False

    Offline.__name__ = dataset_class.__name__
    return Offline


def _subclass(dataset_class: type, **attributes: object) -> type:
    """It has the same name, since some data sets name their files after their class."""
    return type(dataset_class.__name__, (dataset_class,), attributes)
