"""`gnnrun ui [RUN or SWEEP]`"""

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser, split_output_dir
from gnnrun.cli.console import say, warn
from gnnrun.errors import InputError
from gnnrun.store.finding import latest, open_folder
from gnnrun.tracking.destination import logging_to, split_tracking_uri
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.ui.server import serve
from gnnrun.tracking.ui.view import View, view_of

DESCRIPTION = """Serve the MLflow UI on this machine only, and print links to a sweep's curves and table.
With mlflow.tracking_uri=URI it shows that store, or prints links to that server."""


def command(arguments: list[str]) -> int:
    parser = Parser("ui", DESCRIPTION)
    parser.add_argument("folder", nargs="*", metavar="RUN|SWEEP", help="default: the latest in output_dir=FOLDER")
    parser.add_argument("--port", type=int, help="default: the first free one from 5000")
    given = parser.parse_intermixed_args(arguments)
    names, tracking_uri = split_tracking_uri(given.folder)
    names, output_dir = split_output_dir(names)
    if len(names) > 1:
        raise InputError("ui opens on one run or sweep. To compare several, use `gnnrun report`.")
    folder = open_folder(names[0], output_dir) if names else latest(output_dir, sweeps_first=False)
    if folder.output_dir is not None:
        output_dir = folder.output_dir
    with logging_to(tracking_uri):
        tracker = Tracker(output_dir, warn)
        view = view_of(folder, tracker)
        if tracker.is_server:  # It has a UI of its own.
            _print_links(tracker.address.rstrip("/"), view)
            return exit_status.DONE
        return _serve(tracker, view, given.port)


def _serve(tracker: Tracker, view: View, port: int | None) -> int:
    say("Starting MLflow...", "dim")
    try:
        with serve(tracker, port, view.colours) as (address, server):
            _print_links(address, view)
            say("Open one of these links. Ctrl-C stops the server.", "dim")
            return exit_status.DONE if server.wait() == 0 else exit_status.FAILED
    except KeyboardInterrupt:
        return exit_status.INTERRUPTED


def _print_links(address: str, view: View) -> None:
    for name, link in view.links:
        say(f"{name}:")
        say(f"{address}{link}", "bold")
