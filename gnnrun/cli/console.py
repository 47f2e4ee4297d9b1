"""Printing. All text goes out as `Text`, so that nothing in a user's data is read as markup or a control code."""

import contextlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

MOST_PROBLEMS = 10


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """rich would end the process, which under `gnnrun.run` is the caller's."""
        self.quiet = True


def console(stderr: bool = False) -> Console:
    """Output to a file or a pipe is never wrapped."""
    stream = sys.stderr if stderr else sys.stdout
    plain = _Console(file=stream, highlight=False)
    return plain if plain.is_terminal or plain.is_jupyter else _Console(file=stream, highlight=False, width=10_000)


def text(content: object, style: str = "") -> Text:
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", str(content)), style=style)


def say(content: object, style: str = "") -> None:
    """Wraps at spaces, but leaves a line with a path or a link whole, so that it can be copied."""
    console().print(text(content, style), soft_wrap=bool(re.search(r"/[\w/]*[A-Za-z]", str(content))))


def warn(content: str) -> None:
    console(stderr=True).print(text("warning: ", "bold yellow") + text(content), soft_wrap=True)


def fail(problems: Iterable[str]) -> None:
    problems = list(problems)
    for problem in problems[:MOST_PROBLEMS]:
        console(stderr=True).print(text("error: ", "bold red") + text(problem), soft_wrap=True)
    if len(problems) > MOST_PROBLEMS:
        console(stderr=True).print(f"and {len(problems) - MOST_PROBLEMS} more")


def print_table(headings: list[str], rows: list[list[str]], bold: Iterable[int] = ()) -> None:
    """In a narrow terminal cells wrap at spaces; a number is never cut short."""
    if sum(2 + max(len(cell) for cell in column) for column in zip(headings, *rows, strict=True)) > console().width:
        rows = [[cell.replace(" ± ", "±").replace(", +", ",+").replace(", -", ",-") for cell in row] for row in rows]
    table, bold = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0), show_edge=False), set(bold)
    for index, heading in enumerate(headings):
        words = [word for cell in (heading, *(row[index] for row in rows)) for word in cell.split()]
        table.add_column(text(heading), overflow="fold", min_width=min(24, max(map(len, words), default=1)))
    for index, row in enumerate(rows):
        table.add_row(*map(text, row), style="bold" if index in bold else None)
    console().print(table, crop=False)


def print_pairs(pairs: dict[str, str]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in pairs.items():
        grid.add_row(text(f"  {name}"), text(value))
    console().print(grid)


def short(path: Path) -> str:
    with contextlib.suppress(ValueError):
        return str(path.relative_to(Path.cwd()))
    return str(path)
