"""Each reader of users' files, through `gnnrun check`, on a small and a large input."""

from collections.abc import Callable
from functools import partial

from benchmarks import generated
from benchmarks.cases import Case, Figures, Settings
from benchmarks.commands import both_programs
from benchmarks.processes import AGAINST_RELEASE

Writer = Callable[[int], list[str]]
"""Writes files with that many rows, and returns the options that read them."""


def csv(num_rows: int) -> list[str]:
    return [generated.as_options("csv", generated.saved(generated.network(num_rows), "csv"))]


WRITERS: list[Writer] = [csv]


def cases(settings: Settings) -> list[Case]:
    return [
        Case(f"Reading {write.__name__}, {num_rows:,} rows", partial(_read, settings, write, num_rows))
        for write in WRITERS
        for num_rows in (1000, 100_000)
    ]


def _read(settings: Settings, write: Writer, num_rows: int) -> list[Figures]:
    line = " ".join(["check", *write(num_rows)])
    ours, released = (program.command(line).seconds for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]
