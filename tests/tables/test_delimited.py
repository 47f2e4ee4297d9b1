"""Text without quotes takes a quicker parser, which must change nothing."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.tables.formats.delimited import read_delimited
from gnnrun.tables.spelling import Spelling

CELLS = st.sampled_from(["", " ", "a", " b ", "007", "1.50", "NA", "null", "é", "\\", "'", "#", "\x0b"])
LINES = st.one_of(st.lists(CELLS, min_size=3, max_size=3), st.just([]))


def rows_of(text):
    Path("table.csv").write_bytes(text.encode())
    cells = read_delimited(Path("table.csv"), Spelling()).cells.to_frame()
    return [(line, [cell.strip() for cell in row]) for line, row in zip(cells.index, cells.to_numpy(), strict=True)]


@settings(max_examples=60)
@given(st.lists(LINES, max_size=6), st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_a_quote_in_the_header_changes_no_cell_and_no_line_number(lines, separator, line_end, is_ended):
    body = line_end.join(separator.join(cells) for cells in [["", "y", "z"], *lines])
    if is_ended:
        body += line_end
    assert rows_of("x" + body) == rows_of('"x"' + body)
