"""Reading a column of text as numbers, times or categories. What is ambiguous is refused, never guessed."""

import contextlib
import re
import unicodedata
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from gnnrun.errors import InputError
from gnnrun.tables.table import MISSING, Table, fold

NO_NUMBER = ("none", "-", "–", "—", "--", ".", "missing", "unknown", *map(str.lower, MISSING))
SHEET_ERROR = r"#[A-Z/0]+[!?]"
WITH_POINT = r"[-+]?(?:\d*\.?\d+|\d+\.|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?)(?:[eE][-+]?\d+)?"
WITH_COMMA = r"[-+]?(?:\d*,?\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?)(?:[eE][-+]?\d+)?"
DATE = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}"
    r"|\d{1,2}[ -][A-Za-z]{3,9}\.?[ -]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
)
LARGEST = 1e30


def blank(table: Table, column: str) -> np.ndarray:
    empty = _spelled_blank(table, column)
    if marks := _blank_numbers(table):
        return empty | np.isin(_parse_numbers(table, column, empty)[0], marks)
    return empty


def try_numbers(table: Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, NaN where there is none, and which cells hold something else."""
    values, bad = _parse_numbers(table, column, _spelled_blank(table, column))
    if marks := _blank_numbers(table):
        marked = np.isin(values, marks)
        return np.where(marked, np.nan, values), bad & ~marked
    return values, bad


def _spelled_blank(table: Table, column: str) -> np.ndarray:
    missing = MISSING if table.options.has_usual_blanks else table.options.missing or []
    texts = [word for word in missing if isinstance(word, str)]
    spellings = {change(word) for word in texts for change in (str, str.lower, str.upper, str.title)}
    return table[column].isin([*spellings, ""]).to_numpy()


def _blank_numbers(table: Table) -> list[float]:
    return [mark for mark in table.options.missing or [] if not isinstance(mark, str)]


def _parse_numbers(table: Table, column: str, empty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    text = table[column]
    if table.options.decimal != "comma":
        with contextlib.suppress(pa.ArrowInvalid):
            values = (
                pa.array(text.mask(empty) if empty.any() else text).cast(pa.float64()).to_numpy(zero_copy_only=False)
            )
            return values, np.abs(values) > LARGEST
    codes, distinct = pd.factorize(text)
    tidy = _tidy(pd.Series(distinct))
    point, comma = (tidy.str.fullmatch(pattern).to_numpy() for pattern in (WITH_POINT, WITH_COMMA))
    decimal = table.options.decimal
    if decimal is None:
        only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
        decimal = "comma" if only_comma > only_point else "point"
        if not only_point and not only_comma and point[codes].mean() > 0.5:
            problem = (
                "could have a decimal comma or a thousands comma. Add dataset.decimal=comma or dataset.decimal=point."
            )
            table.refuse((point & tidy.str.contains(",").to_numpy())[codes], column, problem)
    if decimal == "comma":
        plain = tidy.str.replace(".", "", regex=False).str.replace(",", ".").where(comma)
    else:
        plain = tidy.str.replace(",", "").where(point)
    values = np.where(empty, np.nan, plain.astype(np.float64).to_numpy()[codes])
    empty = empty | (tidy.str.lower().isin(NO_NUMBER) | tidy.str.fullmatch(SHEET_ERROR)).to_numpy()[codes]
    return values, (np.isnan(values) & ~empty) | (np.abs(values) > LARGEST)


def numbers(table: Table, column: str, fix: str = "Correct it.", required: bool = False) -> np.ndarray:
    values, bad = try_numbers(table.with_numbers_kept() if required else table, column)
    table.refuse(bad | (np.isnan(values) if required else False), column, f"is not a finite number. {fix}")
    return values


def looks_like_dates(table: Table, column: str) -> bool:
    sample = table[column][~blank(table, column)].head(200)
    return len(sample) > 0 and sample.str.match(DATE).mean() > 0.5


def seconds(table: Table, column: str) -> np.ndarray:
    """Dates and times as seconds since 1970, NaN where blank. A time with a zone is moved to UTC."""
    empty = blank(table, column)
    text = table[column].mask(empty)
    if empty.all():
        return np.full(len(text), np.nan)
    readings = [pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)]
    if (readings[0].isna() & ~empty).any():
        orders = (False, True) if table.options.day_first is None else (table.options.day_first,)
        readings = [max(readings[0], _read_dates(text, day_first), key=pd.Series.count) for day_first in orders]
    best = max(readings, key=pd.Series.count)
    table.refuse(best.isna() & ~empty, column, "is not a date, or not spelled like the others. Correct it.")
    for other in readings:
        if other.count() == best.count():
            problem = "could have the day or the month first. Add dataset.day_first=true or dataset.day_first=false."
            table.refuse((other != best) & ~empty, column, problem)
    return (best - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds().to_numpy()


def categories(table: Table, column: str) -> tuple[np.ndarray, list[str], list[str]]:
    """Codes (-1 for blank), the commonest spelling of each category in natural order, and the other spellings met."""
    text = table[column].mask(blank(table, column))
    counts = text.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {value: usual.setdefault(category_key(value), value) for value in counts.index}
    names = sorted(usual.values(), key=natural)
    position = {name: code for code, name in enumerate(names)}
    codes = text.map({value: position[name] for value, name in spelling.items()}).fillna(-1).to_numpy(dtype=np.int64)
    return codes, names, [f"{value!r} as {name!r}" for value, name in spelling.items() if value != name]


def required_categories(table: Table, column: str, problem: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes and names, for a column in which every row needs a value."""
    codes, names, _ = categories(table.with_numbers_kept(), column)
    table.refuse(codes < 0, column, problem)
    return codes, tuple(names)


def order_by_content(table: Table, columns: list[str], last: list[str]) -> np.ndarray:
    """An order of the rows that does not depend on the order in the file, nor on a column's offset or unit.

    The columns with the most distinct values decide first. `last` only break the ties that remain.
    """
    ranks = {column: _ranks(table, column) for column in (*columns, *last)}
    deciding = sorted(columns, key=lambda column: (-ranks[column].max(), natural(column)))
    keys = [ranks[column] for column in (*deciding, *last)]
    return np.lexsort(keys[::-1]) if keys else np.arange(len(table))


def _ranks(table: Table, column: str) -> np.ndarray:
    with contextlib.suppress(InputError):  # Whoever uses the column says what is wrong with it.
        values, bad = try_numbers(table, column)
        if not bad.any():
            return np.unique(values, return_inverse=True)[1]
        if looks_like_dates(table, column):
            return np.unique(seconds(table, column), return_inverse=True)[1]
    return categories(table, column)[0] + 1


def category_key(value: str) -> str:
    """`Paris`, `PARIS` and `Paris.` are one category, as are `1` and `1.0`. Short codes keep their case: `Aa`, `AA`."""
    value = unicodedata.normalize("NFKC", value).removesuffix(".0")
    value = value.rstrip(".") if value[:1].isalpha() else value
    return fold(value) if len(value) > 2 or value.lower() in ("no", "ok", "on") else value


def natural(text: str) -> tuple[float, str]:
    """Numbers by value, then words."""
    return (float(text), text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else (np.inf, text.casefold())


def ids(table: Table, column: str) -> pd.Series:
    table.refuse(table[column] == "", column, "is blank, and every row needs it. Fill it in, or delete the row.")
    return table[column]


def is_among(values: pd.Series, known: pd.Series) -> np.ndarray:
    """As `Series.isin`, which would make a Python object of each of the `known`."""
    return pc.is_in(pa.array(values), pa.array(known)).to_numpy(zero_copy_only=False)


def positions_of(wanted: pd.Series, known: pd.Series) -> np.ndarray:
    """Where each id is among the distinct `known`, or -1. An accent matches however it is encoded."""

    def look_up(values: pd.Series, among: pd.Series) -> np.ndarray:
        return pc.index_in(pa.array(values), pa.array(among)).fill_null(-1).to_numpy().astype(np.int64)

    found = look_up(wanted, known)
    if (lost := found < 0).any():
        found[lost] = look_up(wanted[lost].str.normalize("NFC"), known.str.normalize("NFC"))
    if (lost := found < 0).any():  # A CSV file of gnnrun's own has an apostrophe before an id such as +1-555.
        found[lost] = look_up(wanted[lost].str.replace(r"^'([-+=@])", r"\1", regex=True), known)
    return found


def _tidy(text: pd.Series) -> pd.Series:
    """Takes off what spreadsheets put around a number."""
    text = text.str.normalize("NFKC").str.replace("−", "-").str.replace(r"^(-?)[$€£¥] ?| ?[$€£¥%]$", r"\1", regex=True)
    text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True).str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    grouped = text.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
    return text.mask(grouped, text.str.replace(r"[ '’]", "", regex=True))


def _read_dates(text: pd.Series, day_first: bool) -> pd.Series:
    """With the spelling of the first few dates. Dates that start with the year always have the month next."""
    dates = pd.to_datetime(text.mask(np.ones(len(text), dtype=bool)), utc=True).dt.as_unit("us")
    for _ in range(4):  # Some times have a fraction or no seconds, and others do not.
        left = text[dates.isna()].dropna()
        if left.empty:
            break
        if (spelling := _date_format(left.iloc[0], day_first)) is None:
            break
        dates = dates.fillna(pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.as_unit("us"))
    return dates


def _date_format(date: str, day_first: bool) -> str | None:
    numeric = re.match(r"\d\d?([-/.])\d\d?\1(\d{4}|\d\d)\b", date)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if numeric is None:
            return guess_datetime_format(date)
        # pandas would pick the order for itself, so it is asked about the time of day alone.
        clock = guess_datetime_format("2000-01-31" + date[numeric.end() :])
    order = ["%d", "%m"] if day_first else ["%m", "%d"]
    return clock and numeric[1].join([*order, "%Y" if len(numeric[2]) == 4 else "%y"]) + clock.removeprefix("%Y-%m-%d")
