"""`gnnrun predict RUN [dataset.KEY=...] --out FILE [--embeddings FILE]`"""

from pathlib import Path

import pandas as pd

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser, absolute
from gnnrun.cli.console import say, short, warn
from gnnrun.cli.phases import showing_phases
from gnnrun.cli.saved import open_run, read_values
from gnnrun.errors import InputError, counted
from gnnrun.inference.writing import check_destination, write_table
from gnnrun.system.phases import phase
from gnnrun.tracking.destination import logging_to, split_tracking_uri


def command(arguments: list[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    overrides, tracking_uri = split_tracking_uri(given.overrides)
    with logging_to(tracking_uri):
        run = open_run(given.run)
    if given.out == given.embeddings:
        raise InputError("Give --out FILE, --embeddings FILE or both, with different names.")
    if given.out is None and (given.pairs is not None or given.top is not None):
        raise InputError("--pairs and --top have no effect without --out FILE. Give that too, or leave them out.")
    if given.top is not None and given.top < 1:
        raise InputError("--top must be at least 1.")
    for destination in (given.out, given.embeddings):
        if destination is not None:
            check_destination(destination, given.force)
    changes = read_values(overrides, run, given.trust)
    from gnnrun.inference.predict import predict
    from gnnrun.inference.saved_model import SavedRun
    from gnnrun.inference.threshold import OPTION, Threshold
    from gnnrun.tasks.predictors.predictor import Query

    if given.out is None and OPTION in changes:
        raise InputError(f"{OPTION} has no effect without --out FILE. Give that too, or leave it out.")
    saved = SavedRun(run, given.trust)
    threshold = Threshold(saved.preprocessing.fitted, changes.pop(OPTION, None))
    with showing_phases(), phase("predicting"):
        outputs = predict(saved, changes, Query(given.pairs, given.top), warn, say)
        for note in outputs.notes:
            say(note)
        tables = {}  # Both are made before either is written, since making one may fail.
        if given.out is not None:
            tables[given.out] = threshold.apply(outputs.predictions(), say)
        if given.embeddings is not None:
            tables[given.embeddings] = outputs.embeddings()
    for path, table in tables.items():
        _write(table, path)
    return exit_status.DONE


def _parser() -> Parser:
    parser = Parser("predict", "Apply a saved run to its own data, or to new files, with the saved preprocessing.")
    parser.add_argument("run", metavar="RUN", help="its folder, or runs:/ID")
    parser.add_argument(
        "overrides", nargs="*", metavar="key=value", help="dataset.KEY=..., task.threshold, device or data_dir"
    )
    parser.add_argument("--out", metavar="FILE", type=_path, help="predictions, as .csv, .tsv, .parquet or .xlsx")
    parser.add_argument(
        "--embeddings", metavar="FILE", type=_path, help="one row of numbers for each id, in the same formats"
    )
    query = parser.add_mutually_exclusive_group()
    query.add_argument("--pairs", metavar="FILE", type=absolute, help="links or ratings: score the pairs in this table")
    query.add_argument(
        "--top", metavar="K", type=int, help="links or ratings: the K best new ones for each node or user"
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    parser.add_trust()
    return parser


def _path(name: str) -> Path:
    return Path(absolute(name))


def _write(table: pd.DataFrame, path: Path) -> None:
    write_table(table, path)
    say(f"Wrote {counted(len(table), 'row')} to {short(path)}")
