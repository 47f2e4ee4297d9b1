"""The schema file: which tables there are, how they are linked, and what is asked of them."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from gnnrun.errors import InputError, suggest
from gnnrun.tables.formats.content import read_text, reading
from gnnrun.tables.labels import LabelType
from gnnrun.tables.spelling import Decimal
from gnnrun.tables.times import Dates

EXAMPLES = "examples"
TABLE_NAME = re.compile(r"[^\W\d]\w*")
RESERVED_NAMES = (
    *(EXAMPLES, "schema", "label_copies", "encoding", "decimal", "day_first", "missing"),
    *("data_dir", "predicting", "tables", "pairs", "top", "threshold", "only_ids"),
)
"""New data for a table is given as an option with the table's name, beside options with these."""
FOR_LABELS = {"split", "label_type", "missing_labels", "outcomes"}
NULLS = ("", "null", "~")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Columns = Annotated[list[str], BeforeValidator(_as_list)]


class FileSpec(BaseModel):
    """The keys mean what the options of `dataset=csv` with those names do."""

    model_config = ConfigDict(extra="forbid")

    path: str
    id: str | None = None
    time: str | None = None
    features: Columns | None = None
    categorical: Columns = []
    text: Columns = []
    tags: Columns = []
    split: str | None = None
    label_type: LabelType = "auto"
    missing_labels: Columns | None = None
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Columns | None = None
    dates: Dates = "auto"


class TableSpec(FileSpec):
    links: dict[str, str] = {}
    """For each column that holds the ids of a table's rows, that table."""
    ignore: Columns = []
    outcomes: Columns = []
    """Columns that an example never reads of its own row."""


class ExampleSpec(FileSpec):
    table: str
    id: str
    label: Columns


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tables: dict[str, TableSpec]
    examples: ExampleSpec | None = None
    label: Columns | None = None
    """As `TABLE.COLUMN`."""

    @property
    def asked_table(self) -> str | None:
        if self.examples is not None:
            return self.examples.table
        return self.label[0].partition(".")[0] if self.label else None

    @property
    def files(self) -> dict[str, FileSpec]:
        return {**({} if self.examples is None else {EXAMPLES: self.examples}), **self.tables}

    def labels_in(self, table: str) -> list[str]:
        return [name.partition(".")[2] for name in self.label or () if table == self.asked_table]


def read_schema(path: Path) -> Schema:
    """Its paths start from its own folder, and are returned absolute."""
    with reading(path, "YAML"):
        # Every value is text, since YAML would take a column called `no` for false, and `01` for 1.
        content = yaml.load(read_text(path, None).text, Loader=yaml.BaseLoader)
    with said_of(path.name):
        schema = checked_schema(_without_nulls(content))
    for spec in schema.files.values():
        spec.path = str((path.parent / Path(spec.path).expanduser()).absolute())
    return schema


def checked_schema(content: Any) -> Schema:
    if not isinstance(content, dict):
        raise InputError("a schema has the key tables, and under it a name and a path for each table.")
    try:
        schema = Schema.model_validate(content)
    except ValidationError as error:
        raise InputError(*(_in_words(problem) for problem in error.errors())) from error
    problems = list(_problems_in(schema))
    if problems:
        raise InputError(*problems)
    return schema


@contextlib.contextmanager
def said_of(place: str) -> Iterator[None]:
    """The readers name options of `dataset=csv`, which here are keys in the schema."""
    try:
        yield
    except InputError as error:
        raise InputError(*(f"{place}: {as_keys(problem)}" for problem in error.args)) from error


def as_keys(message: str) -> str:
    with_values = re.sub(r"dataset\.(?!label_copies)(\w+)=(\S*[^\s.,])", r"`\1: \2`", message)
    return re.sub(r"dataset\.(?!label_copies)(\w+)", r"`\1`", with_values)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(inner) for key, inner in value.items() if inner not in NULLS}
    return value


def _in_words(problem: Any) -> str:
    *owners, key = map(str, problem["loc"])
    place = ".".join([*owners, key])
    if problem["type"] == "missing":
        return f"{place} is missing."
    if problem["type"] == "extra_forbidden":
        model = Schema if not owners else ExampleSpec if owners == [EXAMPLES] else TableSpec
        return f"{place} is not a key. {suggest(key, list(model.model_fields))}"
    if problem["type"] in ("model_type", "dict_type"):
        return f"{place} must have keys under it, each with a value."
    return f"{place}: {problem['msg'].replace('Input should', 'this must')}."


def _problems_in(schema: Schema) -> Iterator[str]:
    names = list(schema.tables)
    if not names:
        yield "tables lists no table."
    for name, table in schema.tables.items():
        if name in RESERVED_NAMES:
            yield f"a table cannot be called {name!r}, which is the name of an option. Call it something else."
        elif not TABLE_NAME.fullmatch(name):
            yield f"a table cannot be called {name!r}. Use letters, digits and _."
        for column, target in table.links.items():
            if target not in names:
                yield f"tables.{name}.links.{column}: there is no table {target!r}. {suggest(target, names)}"
        if not schema.labels_in(name):
            for key in sorted(FOR_LABELS & table.model_fields_set):
                yield f"tables.{name}.{key} has no effect, since `label` names no column of that table. Leave it out."
    yield from _problems_with_the_label(schema)


def _problems_with_the_label(schema: Schema) -> Iterator[str]:
    table = schema.asked_table
    if schema.examples is not None and schema.label:
        yield "both examples and label say what is to be predicted. Keep one."
    elif not all(name.startswith(f"{table}.") for name in schema.label or ()):
        yield "label must be TABLE.COLUMN, or a list of such in one table."
    elif table is not None and table not in schema.tables:
        yield f"there is no table {table!r} to predict for. {suggest(table, list(schema.tables))}"
