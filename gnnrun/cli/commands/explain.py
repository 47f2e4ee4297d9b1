"""`gnnrun explain RUN --item ID`"""

from gnnrun.cli.config.overrides import Parser, plain_values
from gnnrun.cli.console import print_table, say, short, warn
from gnnrun.cli.saved import open_run
from gnnrun.errors import InputError


def command(arguments: list[str]) -> int:
    parser = Parser("explain", "Show which features, edges and nodes drove one prediction.")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="dataset.KEY=..., device or data_dir")
    parser.add_argument(
        "--item", required=True, metavar="ID", help="an id from predictions.csv; for a link, SOURCE,TARGET"
    )
    parser.add_argument(
        "--top", type=int, default=5, metavar="K", help="how many of each to show and test (default: 5)"
    )
    parser.add_argument("--steps", type=int, default=60, help="of the masks' optimisation (default: 60)")
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    if min(given.top, given.steps) < 1:
        raise InputError("--top and --steps must be at least 1.")
    run, changes = open_run(given.run), plain_values(given.overrides)
    from gnnrun.inference.explain import explain_saved

    explained = explain_saved(run, given.item, changes, given.top, given.steps, given.trust, warn)
    explanation = explained.explanation
    headline, unit = f"{given.item}: predicted {explanation.outcome.text}", "prediction"
    if explanation.outcome.is_probability:
        headline, unit = f"{headline}, with probability {explanation.value:.3f}", "probability"
    say(headline, "bold")
    if explained.sentence:
        say(explained.sentence)
    for kind, table in explanation.tables.items():
        say("")
        if kind in explained.left_out:
            say(f"No {kind}: {explained.left_out[kind]}")
            continue
        top = table.head(given.top)
        names = top["source"] + " – " + top["target"] if kind == "edges" else top.iloc[:, 0]
        print_table([kind, "mask"], [[name, f"{mask:.3f}"] for name, mask in zip(names, top["mask"], strict=True)])
        only, without = explanation.fidelity[kind]
        say(f"With only these {kind} the {unit} is {only:.3f}, and without them {without:.3f}.")
    say(f"Saved in {short(explained.folder)}", "dim")
    return 0
