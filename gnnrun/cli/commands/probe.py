"""`gnnrun probe RUN NAME [key=value ...]`"""

import pandas as pd

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser
from gnnrun.cli.console import print_pairs, print_table, say, short, warn
from gnnrun.cli.phases import showing_phases
from gnnrun.cli.saved import open_run, read_values
from gnnrun.tracking.destination import logging_to, split_tracking_uri

MOST_ROWS = 140
"""A longer table is only saved."""


def command(arguments: list[str]) -> int:
    parser = Parser("probe", "Measure a saved run, and add the results to it.")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("name", metavar="NAME", help="depth, equivariance, stability, transfer or explanation")
    parser.add_argument("options", nargs="*", metavar="key=value", help="such as trials=20 or 'sizes=[0.1,0.2]'")
    parser.add_trust()
    given = parser.parse_intermixed_args(arguments)
    lines, tracking_uri = split_tracking_uri(given.options)
    with logging_to(tracking_uri):
        run = open_run(given.run)
        options = read_values(lines, run, given.trust)
        from gnnrun.inference.probe import probe_saved

        with showing_phases():
            probed = probe_saved(run, given.name, options, given.trust, warn)
    if len(probed.table) <= MOST_ROWS:
        _show_table(probed.table)
    print_pairs({name: _cell(float(value)) for name, value in probed.metrics.items()})
    say(f"Plot: {short(run.path / given.name)}.png", "dim")
    return exit_status.DONE


def _show_table(table: pd.DataFrame) -> None:
    headings = [column.replace("_", " ") for column in table.columns]
    rows = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    print_table(headings, rows)


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
