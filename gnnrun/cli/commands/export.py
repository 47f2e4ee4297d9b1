"""`gnnrun export RUN [--out DIR] [--register NAME]`"""

import argparse
import shlex
import tempfile
from pathlib import Path

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser, absolute
from gnnrun.cli.console import print_pairs, say, short, warn
from gnnrun.cli.saved import open_run
from gnnrun.errors import InputError, listing
from gnnrun.inference.serving.destination import check_destination, writing_to
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.destination import OPTION, logging_to, split_tracking_uri
from gnnrun.tracking.export.registry import check_name, register
from gnnrun.tracking.fetch import SCHEME


def command(arguments: list[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    others, tracking_uri = split_tracking_uri(given.overrides)
    if others:
        raise InputError(f"export cannot take {others[0].partition('=')[0]}. Its only key is {OPTION}.")
    if tracking_uri is not None and given.register is None and not given.run.startswith(SCHEME):
        raise InputError(f"{OPTION} has no effect without --register or runs:/ID. Leave it out.")
    _check_flags(given)

    with logging_to(tracking_uri), tempfile.TemporaryDirectory() as scratch:
        run = open_run(given.run)
        folder = Path(scratch, "model") if given.out is None else given.out
        _export(run, folder, given)
        if given.out is not None:
            say(f"Wrote the model to {short(folder)}. To serve it:")
            say(f"  {_serving_command(short(folder))}")
        if given.register is not None:
            registered = register(folder, run, given.register, warn)
            say(f"Registered it as {registered.uri}. To serve that:")
            say(f"  MLFLOW_TRACKING_URI={shlex.quote(registered.tracking_uri)} {_serving_command(registered.uri)}")
    return exit_status.DONE


def _parser() -> Parser:
    parser = Parser("export", "Turn a saved run into an MLflow model, which needs neither gnnrun nor the run.")
    parser.add_argument("run", metavar="RUN", help="its folder, or runs:/ID")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help=f"{OPTION}=URI")
    parser.add_argument("--out", metavar="DIR", type=_path, help="a new folder for the model")
    parser.add_argument("--register", metavar="NAME", help="log it to the MLflow run, as the next version of NAME")
    parser.add_argument(
        "--example",
        metavar="TABLE=FILE",
        type=_named_path,
        action="append",
        default=[],
        help="rows to put in the model as its input example, in place of made-up ones",
    )
    parser.add_argument("--force", action="store_true", help="replace an exported model that is in DIR")
    parser.add_trust()
    return parser


def _check_flags(given: argparse.Namespace) -> None:
    if given.out is None and given.register is None:
        raise InputError("Give --out DIR, --register NAME or both.")
    if given.out is not None:
        check_destination(given.out, given.force)
    elif given.force:
        raise InputError("--force has no effect without --out DIR. Registering always adds a version.")
    if given.register is not None:
        check_name(given.register)


def _export(run: RunFolder, folder: Path, given: argparse.Namespace) -> None:
    from gnnrun.inference.saved_model import SavedRun
    from gnnrun.inference.serving.packing import pack

    saved = SavedRun(run, given.trust)
    with writing_to(folder, given.force) as new_folder:
        columns = pack(saved, new_folder, dict(given.example), warn)
    for difference in saved.code.differences():
        warn(difference)
    say("A request holds these columns:")
    print_pairs({name: listing(names, 8) for name, names in columns.items()})


def _serving_command(model: str) -> str:
    return shlex.join(["mlflow", "models", "serve", "-m", model, "--env-manager", "local"])


def _path(name: str) -> Path:
    return Path(absolute(name))


def _named_path(text: str) -> tuple[str, Path]:
    name, has_name, file = text.partition("=")
    if not has_name:
        raise argparse.ArgumentTypeError(f"name the table too, as in nodes={text}")
    return name.removeprefix("dataset."), _path(file)
