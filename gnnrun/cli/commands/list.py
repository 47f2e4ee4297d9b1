"""`gnnrun list [GROUP]`"""

from pathlib import Path

from gnnrun.cli.config.configs import ALL_GROUPS, Configs
from gnnrun.cli.config.overrides import Parser
from gnnrun.cli.console import print_pairs, say
from gnnrun.errors import InputError, suggest


def command(arguments: list[str]) -> int:
    parser = Parser("list", "Show the choices of each group.")
    parser.add_argument("group", nargs="?", metavar="GROUP", help=", ".join(ALL_GROUPS))
    parser.add_argument("-cd", "--config-dir", action="append", default=[], help="a folder of your own config files")
    given = parser.parse_args(arguments)
    if given.group not in (None, *ALL_GROUPS):
        raise InputError(f"There is no group called {given.group}. {suggest(given.group, ALL_GROUPS)}")
    configs = Configs(given.config_dir)
    for group in [given.group] if given.group else ALL_GROUPS:
        say(f"{group}=", "bold cyan")
        print_pairs({name: _description(path) for name, path in configs.choices(group).items()})
    return 0


def _description(path: Path) -> str:
    """A file's first comment."""
    comments = (line[1:].strip() for line in path.read_text(encoding="utf-8").splitlines() if line.startswith("#"))
    return next((comment for comment in comments if not comment.startswith("@package")), "")
