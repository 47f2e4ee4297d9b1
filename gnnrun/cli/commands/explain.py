"""`gnnrun explain RUN --item ID`"""

from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser
from gnnrun.cli.console import print_table, say, short, warn
from gnnrun.cli.phases import showing_phases
from gnnrun.cli.saved import open_run, read_values
from gnnrun.errors import InputError
from gnnrun.system.phases import phase
from gnnrun.tracking.destination import logging_to, split_tracking_uri

if TYPE_CHECKING:
    from gnnrun.inference.explain import Explained
    from gnnrun.probes.explanation.explain import Explanation
    from gnnrun.probes.explanation.masks import Kind

SMALLEST_SPREAD = 0.01
"""Masks that lie closer together have all moved as one."""


def command(arguments: list[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    if given.top < 1 or given.steps < 1:
        raise InputError("--top and --steps must be at least 1.")
    lines, tracking_uri = split_tracking_uri(given.overrides)
    with logging_to(tracking_uri):
        run = open_run(given.run)
        changes = read_values(lines, run, given.trust)
        from gnnrun.inference.explain import explain_saved

        with showing_phases(), phase("explaining"):
            explained = explain_saved(run, given.item, changes, given.top, given.steps, given.trust, warn)
    _show(explained, given.item, given.top)
    return exit_status.DONE


def _parser() -> Parser:
    parser = Parser("explain", "Show which features, edges and nodes drove one prediction.")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument(
        "overrides", nargs="*", metavar="key=value", help="dataset.KEY=..., task.threshold, device or data_dir"
    )
    parser.add_argument(
        "--item", required=True, metavar="ID", help="an id from predictions.csv; for a link, SOURCE,TARGET"
    )
    parser.add_argument(
        "--top", type=int, default=5, metavar="K", help="how many of each to show and test (default: 5)"
    )
    parser.add_argument("--steps", type=int, default=60, help="of the masks' optimisation (default: 60)")
    parser.add_trust()
    return parser


def _show(explained: "Explained", item: str, top: int) -> None:
    explanation = explained.explanation
    headline = f"{item}: predicted {explanation.outcome.text}"
    if explanation.outcome.is_probability:
        headline += f", with probability {explanation.value:.3f}"
    say(headline, "bold")
    if explained.sentence:
        say(explained.sentence)
    for kind in explanation.tables:
        say("")
        if kind in explained.left_out:
            say(f"No {kind}: {explained.left_out[kind]}")
        else:
            _show_strongest(explanation, kind, top)
    say(f"Saved in {short(explained.folder)}", "dim")


def _show_strongest(explanation: "Explanation", kind: "Kind", top: int) -> None:
    """The features, edges or nodes with the largest masks, and what they do to the prediction."""
    strongest = explanation.tables[kind].head(top)
    names = strongest.iloc[:, 0]
    if kind == "edges":
        names = strongest["source"] + strongest["both_ways"].map({True: " – ", False: " → "}) + strongest["target"]
    rows = [[name, f"{mask:.3f}"] for name, mask in zip(names, strongest["mask"], strict=True)]
    print_table([kind, "mask"], rows)
    with_only, without = explanation.fidelity[kind]
    quantity = "probability" if explanation.outcome.is_probability else "prediction"
    say(f"With only these {kind} the {quantity} is {with_only:.3f}, and without them {without:.3f}.")
    masks = explanation.tables[kind]["mask"]
    if len(masks) > 1 and masks.max() - masks.min() < SMALLEST_SPREAD:
        say(f"All {kind} have about the same mask, so their order says little.")
