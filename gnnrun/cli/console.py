"""Printing. All text goes out as `Text`, so that nothing in a user's data is read as markup or a control code."""

import re
import sys
from collections.abc import Container, Sequence
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

MOST_PROBLEMS = 10
UNWRAPPED_WIDTH = 10_000
LONGEST_UNBROKEN_WORD = 24
GAP = 2
"""Between the columns of a table."""
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
PATH_OR_LINK = re.compile(r"/[\w/]*[A-Za-z]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Fall silent. rich would end the process, which under `gnnrun.run` is the caller's."""
        self.quiet = True


def console(stderr: bool = False) -> Console:
    """A console for the stream as it is now. Output to a file or a pipe is never wrapped."""
    stream = sys.stderr if stderr else sys.stdout
    fitted = _Console(file=stream, highlight=False)
    if fitted.is_terminal or fitted.is_jupyter:
        return fitted
    return _Console(file=stream, highlight=False, width=UNWRAPPED_WIDTH)


def as_text(content: object, style: str = "") -> Text:
    return Text(CONTROL_CHARACTER.sub(" ", str(content)), style=style)


def say(content: object, style: str = "") -> None:
    """Print a line, wrapped at spaces. One with a path or a link stays whole, so that it can be copied."""
    keep_whole = PATH_OR_LINK.search(str(content)) is not None
    console().print(as_text(content, style), soft_wrap=keep_whole)


def aside(content: str) -> None:
    """For what is neither a result nor a warning."""
    console(stderr=True).print(as_text(content, "dim"))


def warn(content: str) -> None:
    console(stderr=True).print(as_text("warning: ", "bold yellow") + as_text(content), soft_wrap=True)


def fail(problems: Sequence[str]) -> None:
    errors = console(stderr=True)
    for problem in problems[:MOST_PROBLEMS]:
        errors.print(as_text("error: ", "bold red") + as_text(problem), soft_wrap=True)
    if len(problems) > MOST_PROBLEMS:
        errors.print(f"and {len(problems) - MOST_PROBLEMS} more")


def print_table(
    headings: list[str],
    rows: list[list[str]],
    bold_rows: Container[int] = (),
    bold_cells: Container[tuple[int, int]] = (),
) -> None:
    """In a narrow terminal cells wrap at spaces, and a number is never cut short."""
    if _table_width(headings, rows) > console().width:
        rows = [[_tightened(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False)
    columns = list(zip(headings, *rows, strict=True))
    for heading, width in zip(headings, _fitted_widths(columns, console().width), strict=True):
        table.add_column(as_text(heading), overflow="fold", width=width, min_width=width)
    for index, row in enumerate(rows):
        cells = [as_text(cell, "bold" if (index, column) in bold_cells else "") for column, cell in enumerate(row)]
        table.add_row(*cells, style="bold" if index in bold_rows else None)
    console().print(table, crop=False)


def least_width(texts: Sequence[str]) -> int:
    """What `print_table` needs for a column with these cells, however narrow the terminal is."""
    return _longest_word([_tightened(text) for text in texts])


def print_pairs(pairs: dict[str, str]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in pairs.items():
        grid.add_row(as_text(f"  {name}"), as_text(value))
    screen = console()
    for segments in screen.render_lines(grid, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()  # rich fills every cell up to the width of the longest.
        screen.print(line)


def short(path: Path) -> str:
    """The path from the working directory, if it is inside it."""
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def _longest_word(texts: Sequence[str]) -> int:
    return min(max((cell_len(word) for text in texts for word in text.split()), default=1), LONGEST_UNBROKEN_WORD)


def _fitted_widths(columns: Sequence[Sequence[str]], available: int) -> list[int]:
    """Narrows the columns with the most to spare, and none below its longest word. rich would overshoot the line."""
    widths = [max(1, *map(cell_len, column)) for column in columns]
    least = [_longest_word(column) for column in columns]
    excess = sum(widths) + GAP * (len(widths) - 1) - available
    for _ in range(excess):
        spare = [width - floor for width, floor in zip(widths, least, strict=True)]
        if max(spare) == 0:
            break
        widths[spare.index(max(spare))] -= 1
    return widths


def _table_width(headings: list[str], rows: list[list[str]]) -> int:
    return sum(GAP + max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)) - GAP


def _tightened(cell: str) -> str:
    """Without the spaces at which a mean and its spread, or the ends of an interval, would be wrapped apart."""
    return cell.replace(" ± ", "±").replace(", +", ",+").replace(", -", ",-")
