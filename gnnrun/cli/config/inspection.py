"""Hydra's flags that show the config or set up shell completion. Hydra answers them itself, and runs nothing."""

import sys
from typing import TYPE_CHECKING

import hydra

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser
from gnnrun.cli.config.configs import PACKAGE, PRIMARY, VERSION_BASE, Configs
from gnnrun.cli.config.grids import selections
from gnnrun.cli.config.launch import LAUNCHER, SETTING
from gnnrun.cli.config.overrides import Argument
from gnnrun.store.spelling import GROUPS

if TYPE_CHECKING:
    from gnnrun.store.config import Config

FLAGS = ("--cfg", "-c", "--info", "-i", "--hydra-help", "-sc", "--shell-completion")


def is_for_hydra(arguments: list[str]) -> bool:
    return any(argument.partition("=")[0] in FLAGS for argument in arguments)


def ask_hydra(arguments: list[str]) -> int:
    """Returns the exit status."""
    lines = [argument for argument in arguments if "=" in argument and not argument.startswith("-")]
    flags = [argument for argument in arguments if argument not in lines]
    # gnnrun reads the launcher's options itself, so Hydra would not know them.
    typed = [Argument.read(line) for line in lines if not line.lstrip("+").startswith((LAUNCHER, SETTING))]
    configs = Configs(_config_dirs(flags))
    overrides = [_quoted(override, typed, configs) for override in typed]
    own_arguments = sys.argv
    sys.argv = ["gnnrun", *(override.for_hydra() for override in overrides), *flags]
    try:
        hydra.main(config_path=f"pkg://{PACKAGE}", config_name=PRIMARY, version_base=VERSION_BASE)(_never_called)()
    except SystemExit as stop:
        return exit_status.BAD_INPUT if stop.code else exit_status.DONE
    finally:
        sys.argv = own_arguments
    return exit_status.DONE


def _quoted(override: Argument, overrides: list[Argument], configs: Configs) -> Argument:
    """Quote a path or a name as for a run."""
    from gnnrun.cli.config.marks import Marks  # Brings in pydantic.

    group, _, option = override.key.partition(".")
    drafts = _built_in_drafts(group, overrides, configs) if group in GROUPS and option else []
    return Marks(lambda: configs.code).quote(override, drafts)


def _built_in_drafts(group: str, overrides: list[Argument], configs: Configs) -> list["Config"]:
    """The configs whose class for this group is gnnrun's own. To look at somebody's config must not run their code."""
    from gnnrun.cli.config.composing import draft_config
    from gnnrun.store.user_code.code import foreign_targets

    drafts = []
    for selection in selections({override.key: override for override in overrides}, configs):
        draft = draft_config(selection.composition, selection.assignments)
        if str(draft.section(group).target) not in foreign_targets(draft):
            drafts.append(draft)
    return drafts


def _config_dirs(flags: list[str]) -> list[str]:
    parser = Parser("", "")
    parser.add_config_dir()
    given, _ = parser.parse_known_args(flags)
    return given.config_dir


def _never_called(config: object) -> None:
    raise AssertionError("Hydra's inspection flags run no job")
