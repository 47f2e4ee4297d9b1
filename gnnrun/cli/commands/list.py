"""`gnnrun list [GROUP]`"""

from pathlib import Path

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.file import ALL_GROUPS
from gnnrun.cli.config.files.reading import read_text
from gnnrun.cli.console import print_pairs, say
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.transforms.pyg import names as pyg_transforms
from gnnrun.models.encoders.pyg.catalogue import CONVOLUTIONS, NEEDS, REFUSED, Entry
from gnnrun.store.spelling import spell

LISTS = (*ALL_GROUPS, "conv")


def command(arguments: list[str]) -> int:
    parser = Parser("list", "Show the choices of each group, or with `conv` the layers of model=pyg.")
    parser.add_argument("group", nargs="?", metavar="GROUP", help=", ".join(LISTS))
    parser.add_config_dir()
    given = parser.parse_args(arguments)
    if given.group is not None and given.group not in LISTS:
        raise InputError(f"There is no group called {given.group}. {suggest(given.group, LISTS)}")
    if given.group == "conv":
        _list_convolutions()
        return exit_status.DONE
    groups = ALL_GROUPS if given.group is None else [given.group]
    configs = Configs(given.config_dir)
    for group in groups:
        say(f"{group}=", "bold cyan")
        print_pairs({name: _description(path) for name, path in configs.choices(group).items()})
    if given.group == "transform":
        _list_pygs_transforms()
    return exit_status.DONE


def _list_pygs_transforms() -> None:
    say("transform=pyg transform.name=", "bold cyan")
    print_pairs(pyg_transforms.OF_ANY_GRAPH)
    say("These need the nodes' positions:", "bold cyan")
    print_pairs(pyg_transforms.OF_POSITIONS)
    say("These cannot be used:", "bold cyan")
    print_pairs(dict(sorted(pyg_transforms.REFUSED.items())))


def _list_convolutions() -> None:
    say("model=pyg model.conv=", "bold cyan")
    print_pairs({name: _about(entry) for name, entry in CONVOLUTIONS.items()})
    say("These cannot be used:", "bold cyan")
    print_pairs(REFUSED)


def _about(entry: Entry) -> str:
    sentences = [entry.summary]
    if entry.needs:
        sentences.append(f"Needs {', '.join(NEEDS[name] for name in entry.needs)}.")
    if entry.defaults:
        sentences.append(f"By default, {spell(entry.defaults)}.")
    return " ".join(sentences)


def _description(path: Path) -> str:
    """A config file's first comment, other than Hydra's `# @package` line."""
    for line in read_text(path).splitlines():
        comment = line.removeprefix("#").strip()
        if line.startswith("#") and not comment.startswith("@package"):
            return comment
    return ""
