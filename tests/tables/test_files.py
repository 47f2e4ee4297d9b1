"""One table, saved in many ways, is read as that table."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.formats import content as file_content
from gnnrun.tables.spelling import Spelling

CLEAN = "id,size,city\n007,1234.5,Zürich\nb,-3.25,Paris\nc,0.5,Paris\n"


def read(content, name="t.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(name, Spelling(**options), ["id"])


def contents(table):
    return (
        table[table.find("id")].tolist(),
        cells.numbers(table, table.find("size")).tolist(),
        table[table.find("city")].tolist(),
    )


SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "spaces": CLEAN.replace(",", "   "),
    "padding": CLEAN.replace(",", " , "),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "accountant": CLEAN.replace("-3.25", "(3.25)").replace("0.5", "$0.5"),
    "title": "Export of 3 March\n\n" + CLEAN,
    "units": CLEAN.replace("city\n", "city\n,kg,\n"),
    "comment": "# made by a script, twice\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nb", "\n\n  \n,,\nb") + ",,\n",
    "total": CLEAN + "Total,1231.75,\n",
    "header case": CLEAN.replace("id,size", "ID,Size "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row names from R": '"id" "size" "city"\n"1" "007" 1234.5 "Zürich"\n"2" "b" -3.25 "Paris"\n"3" "c" 0.5 "Paris"\n',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_files_as_people_save_them(name):
    assert contents(read(SPELLINGS[name])) == (["007", "b", "c"], [1234.5, -3.25, 0.5], ["Zürich", "Paris", "Paris"])


def test_parquet_and_xlsx():
    frame = pd.DataFrame({"id": ["007", "b", "c"], "size": [1234.5, -3.25, 0.5], "city": ["Zürich", "Paris", "Paris"]})
    frame.to_parquet("t.parquet")
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["An export"] * 20}).to_excel(book, sheet_name="cover")
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    for name in ("t.parquet", "t.xlsx"):
        assert contents(read_table(name, Spelling(), ["id"])) == contents(read(CLEAN))


@given(
    st.lists(st.text("ab ,;\"'=é中\n|\t0.", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
)
def test_any_text_comes_back_as_written(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("table") / "t.csv"
    pd.DataFrame({"id": texts, "a": 1, "b": 2}).to_csv(path, sep=separator, index=False)
    assert read_table(path, Spelling(), ["id"])["id"].tolist() == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (bytes(range(128, 256)), "not text in a known encoding"),
        ("id,size,city\n", "no rows of data"),
        ('id,size,city\n\na,1,"two\nlines"\nb,1O,x\nc,2,x\n', "t.csv, line 5: '1O' in column 'size'"),
        ("id,size,city\na,inf,x\n", "line 2: 'inf'"),
        ('id,size,city\na,"1,234",x\n', "dataset.decimal=comma"),
        ("id,size,city\na,1,x\nb,2,Paris, France\nc,3,x\n", "line 3 has more cells"),
        ('id,size,city\na,1,"x\nb,2,y\n', "quote that never closes"),
        ("id,size,size\na,1,2\n", "two columns called 'size'"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "Cannot read"),
    ],
)
def test_errors_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        contents(read(content))


def test_a_file_past_the_limit_is_refused_even_when_it_is_small_on_disk(monkeypatch):
    monkeypatch.setattr(file_content, "MOST_BYTES", 10_000)
    with pytest.raises(InputError, match="the limit"):
        read(gzip.compress(CLEAN.encode() * 10_000))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_only_an_encoding_that_is_a_guess_is_noted(encoding):
    table = read(CLEAN.encode(encoding))
    assert table["city"].iloc[0] == "Zürich"
    assert any("windows-1252" in note for note in table.notes) == (encoding == "cp1252")


def test_a_named_encoding_is_used_or_refused():
    content = "id,city\na,Москва\n".encode("cp1251")
    table = read(content, encoding="cp1251")
    assert table["city"].tolist() == ["Москва"]
    assert not table.notes
    for encoding in ("utf-8", "no-such-encoding"):
        with pytest.raises(InputError, match=f"not text in the encoding {encoding}"):
            read(content, encoding=encoding)


def test_a_log_that_is_padded_with_nuls_is_read():
    assert contents(read(CLEAN + "\0" * 100)) == contents(read(CLEAN))


def test_a_long_row_far_down_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"line 302.*not in quotes"):
        read("id,size,city\n" + "a,1,x\n" * 300 + "b,2,Paris, France\n")
