"""Handing a request's tables to the data set. The only files that it is ever given are those that are written here."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.inference.calls import call_from_python
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.new_data.readers import Readers
from gnnrun.inference.serving.tables import Table
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Spelling

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
"""The formats in which a data set of the user's own can be handed a request."""


class Sources:
    def __init__(self, model: LoadedModel) -> None:
        with call_from_python():
            readers = Readers(model.trained, model.trained.config)
        self.option_names = readers.of_tables.option_names
        self._trained_with = readers.of_tables.options
        self._take_only_files = [name for name, table in model.inputs.items() if not table.takes_frames]
        # A public data set would take a file to be in its own format, and a DataFrame to be a table.
        self._take_only_frames = [] if readers.stand_in is None else readers.own.files

    def suffix_of(self, name: str) -> str:
        """That of the file in which the data set gets this table. gnnrun's own readers go by the content."""
        if name in self._take_only_files:
            return Path(str(self._trained_with[name])).suffix.lower()
        return ".csv"

    @contextlib.contextmanager
    def as_options(self, tables: Mapping[str, Table]) -> Iterator[dict[str, Any]]:
        """The data set's options for these tables. Any files are gone when the block ends."""
        options: dict[str, Any] = dict(tables)
        with contextlib.ExitStack() as scratch:
            for name, table in tables.items():
                is_for_a_file = isinstance(table, pd.DataFrame) and name in self._take_only_files
                if not isinstance(table, str) and not is_for_a_file:
                    continue
                folder = scratch.enter_context(tempfile.TemporaryDirectory(prefix="gnnrun-request-"))
                path = Path(folder, name + self.suffix_of(name))
                _write(table, path)
                options[name] = read_frame(path) if name in self._take_only_frames else path
                if "encoding" in self.option_names:  # Whatever that of training's files was.
                    options["encoding"] = "utf-8"
            yield options


def read_frame(path: Path) -> pd.DataFrame:
    """A file's cells, with text left as it is."""
    return read_table(str(path), Spelling()).cells.to_frame().reset_index(drop=True)


def _write(table: pd.DataFrame | str, path: Path) -> None:
    if isinstance(table, str):
        path.write_bytes(table.encode(errors="replace"))
    elif path.suffix == ".parquet":
        table.to_parquet(path)
    else:
        table.to_csv(path, sep="\t" if path.suffix == ".tsv" else ",", index=False)
