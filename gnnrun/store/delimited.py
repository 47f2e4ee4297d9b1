"""A table as CSV or TSV, with no cell that a spreadsheet would run as a formula.

Arrow writes the rows. It is six times as fast as pandas, whose writing of the predictions was a tenth of a short run.
"""

import csv
import io
import re
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

FORMULA = r"\s*(?:=|[-+@].*[(|!=]|[-+][\d.]+\s*[-+*/^&])"
"""The start of a cell that a spreadsheet would run. `-5` and `@name` are harmless, and do not match."""


def as_delimited(table: pd.DataFrame, separator: str = ",") -> memoryview:
    buffer = io.BytesIO()
    write_delimited(buffer, table, separator)
    return buffer.getbuffer()


def write_delimited(file: BinaryIO, table: pd.DataFrame, separator: str = ",") -> None:
    """In UTF-8. If any cell needs quotes, all text has them."""
    headings = io.StringIO()
    names = [f"'{name}" if re.match(FORMULA, str(name)) else name for name in table]
    csv.writer(headings, delimiter=separator).writerow(names)  # It quotes what its own line ending, CR LF, is made of.

    columns = [_cells(values) for _, values in table.items()]
    texts = [column for column in columns if pa.types.is_large_string(column.type)]
    needs_quotes = any(_has(text, f'["\r\n{separator}]') for text in texts)
    options = arrow_csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if needs_quotes else "none"
    )
    file.write(headings.getvalue().removesuffix("\r\n").encode() + b"\n")
    arrow_csv.write_csv(pa.table(columns, names=[""] * len(columns)), file, options)


def _cells(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "iu":
        return pa.array(values)
    # Arrow writes 1.0 as 1, so a column of only such numbers would be read back as integers.
    if values.dtype.kind == "f" and not _are_whole(values):
        return pa.array(values)
    text = pa.array(values.astype("str"), pa.large_string())
    if not _has(text, f"^{FORMULA}"):
        return text
    guarded = compute.utf8_replace_slice(text, 0, 0, "'")
    return compute.if_else(compute.match_substring_regex(text, f"^{FORMULA}"), guarded, text)


def _are_whole(values: pd.Series) -> bool:
    numbers = values.to_numpy(na_value=np.nan)
    return bool((numbers == numbers.round()).all())


def _has(text: pa.Array, pattern: str) -> bool:
    return bool(compute.any(compute.match_substring_regex(text, pattern)).as_py())
