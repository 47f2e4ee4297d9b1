"""`dataset=tables`"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gnnrun.data.history import History
from gnnrun.data.records import Dataset, Network
from gnnrun.datasets.own.schema.reading import SchemaFiles, read_tables
from gnnrun.datasets.own.schema.rows import Form
from gnnrun.datasets.own.schema.spec import EXAMPLES, checked_schema, read_schema
from gnnrun.errors import InputError
from gnnrun.options import FilePath, LabelCopies
from gnnrun.tables.spelling import Blanks, Decimal, Spelling, TrainedFormats
from gnnrun.tables.table import TableOption


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkedTables(Dataset):
    """docs/several-tables.md says what a schema holds."""

    schema: FilePath | None = None
    examples: TableOption | None = None
    """In place of the schema's path."""
    label_copies: LabelCopies = "drop"
    # How the files are written, unless the schema says otherwise.
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    # Set by the runner, when the files are new data for a trained model.
    predicting: bool = False
    trained_schema: dict[str, Any] | None = None
    trained_forms: dict[str, Form] = field(default_factory=dict)
    trained_formats: dict[str, TrainedFormats] = field(default_factory=dict)
    """Of the times, by table."""
    tables: dict[str, Any] = field(default_factory=dict)
    """A path or a DataFrame for some of the tables, by their names."""

    def read(self) -> Network | History:
        return read_tables(self.files())

    def files(self) -> SchemaFiles:
        if self.trained_schema is not None:
            schema = checked_schema(self.trained_schema)
        elif self.schema is not None:
            schema = read_schema(Path(self.schema))
        else:
            raise InputError("dataset=tables needs dataset.schema=FILE.yaml, which lists the tables.")
        if self.examples is not None and schema.examples is None:
            raise InputError("dataset.examples has no effect, since the schema has no examples. Leave it out.")
        return SchemaFiles(
            schema=schema,
            sources=self.tables if self.examples is None else self.tables | {EXAMPLES: self.examples},
            spelling=Spelling(
                encoding=self.encoding, decimal=self.decimal, day_first=self.day_first, missing=self.missing
            ),
            drops_label_copies=self.label_copies == "drop",
            predicting=self.predicting,
            trained_forms=self.trained_forms,
            trained_formats=self.trained_formats,
        )
