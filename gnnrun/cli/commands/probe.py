"""`gnnrun probe RUN NAME [key=value ...]`"""

from gnnrun.cli.config.overrides import Parser, plain_values
from gnnrun.cli.console import print_pairs, print_table, say, short, warn
from gnnrun.cli.saved import open_run

MOST_ROWS = 140


def command(arguments: list[str]) -> int:
    parser = Parser("probe", "Measure a saved run, and add the results to it.")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("name", metavar="NAME", help="depth, equivariance, stability, transfer or explanation")
    parser.add_argument("options", nargs="*", metavar="key=value", help="such as trials=20 or 'sizes=[0.1,0.2]'")
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    run, values = open_run(given.run), plain_values(given.options)
    from gnnrun.inference.probe import probe_saved

    metrics, table = probe_saved(run, given.name, values, given.trust, warn)
    if len(table) <= MOST_ROWS:
        cells = [
            [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row]
            for row in table.itertuples(index=False)
        ]
        print_table([column.replace("_", " ") for column in table.columns], cells)
    print_pairs({name: f"{value:.4g}" for name, value in metrics.items()})
    say(f"Plot: {short(run.path / given.name)}.png", "dim")
    return 0
