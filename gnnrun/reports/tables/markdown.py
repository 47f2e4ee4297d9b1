"""A table in GitHub's Markdown."""

import re

from gnnrun.reports.tables.table import Cell, Table, one_line, text_width

MARKUP = re.compile(
    r"""
    [\\`*<>|&~$]
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore inside a word is text.
    | \[(?![-+]\d) | \](?=[(\[:])  # An interval is no link, and is left readable.
    | :(?=//) | (?<=www)\. | @  # These would make a link of an address.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def to_markdown(table: Table) -> str:
    """The columns are padded, so that the source can be read too. The legend follows as paragraphs."""
    headings = [escape(heading) for heading in table.headings]
    rows = [[_cell(cell) for cell in row] for row in table.rows + table.footer]
    widths = [max(3, *map(text_width, column)) for column in zip(headings, *rows, strict=True)]
    rule = ["-" * width for width in widths]
    lines = [_line(cells, widths) for cells in [headings, rule, *rows]]
    paragraphs = [escape(text) for text in table.legend]
    return "\n\n".join(["\n".join(lines), *paragraphs]) + "\n"


def escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", one_line(text))


def _cell(cell: Cell) -> str:
    text = f"**{escape(cell.text)}**" if cell.is_best else escape(cell.text)
    return f"{text} {escape(cell.marks)}".strip()


def _line(cells: list[str], widths: list[int]) -> str:
    padded = [cell + " " * (width - text_width(cell)) for cell, width in zip(cells, widths, strict=True)]
    return f"| {' | '.join(padded)} |"
