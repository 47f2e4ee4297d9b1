"""`gnnrun predict RUN [dataset.KEY=...] --out FILE [--embeddings FILE]`"""

from pathlib import Path

from gnnrun.cli.config.overrides import Parser, absolute, plain_values
from gnnrun.cli.console import say, short
from gnnrun.cli.saved import open_run
from gnnrun.errors import InputError, counted


def command(arguments: list[str]) -> int:
    parser = Parser("predict", "Apply a saved run to its own data, or to new files, with the saved preprocessing.")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="dataset.KEY=..., device or data_dir")
    parser.add_argument("--out", metavar="FILE", help="predictions, as .csv, .tsv, .parquet or .xlsx")
    parser.add_argument("--embeddings", metavar="FILE", help="one row of numbers for each id, in the same formats")
    asking = parser.add_mutually_exclusive_group()
    asking.add_argument("--pairs", metavar="FILE", help="links or ratings: score the pairs in this table")
    asking.add_argument(
        "--top", metavar="K", type=int, help="links or ratings: the K best new ones for each node or user"
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    run, changes = open_run(given.run), plain_values(given.overrides)
    paths = [None if name is None else Path(absolute(name)) for name in (given.out, given.embeddings)]
    if paths[0] == paths[1]:
        raise InputError("Give --out FILE, --embeddings FILE or both, with different names.")
    if given.top is not None and given.top < 1:
        raise InputError("--top must be at least 1.")
    from gnnrun.inference.export import check_destination, export

    for destination in filter(None, paths):
        check_destination(destination, given.force)
    from gnnrun.inference.predict import predict
    from gnnrun.tasks.task import Query

    tables = predict(
        run,
        changes,
        Query(given.pairs and absolute(given.pairs), given.top),
        given.trust,
        say,
    )
    for path, table in zip(paths, tables, strict=True):
        if path is not None:
            export(table, path)
            say(f"Wrote {counted(len(table), 'row')} to {short(path)}")
    return 0
