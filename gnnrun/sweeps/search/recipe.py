"""The experiment file that trains a search's winners again."""

from pathlib import Path
from typing import Any

from gnnrun.store.config import Config, dump_yaml
from gnnrun.store.files import write_bytes
from gnnrun.store.job import Job
from gnnrun.store.settings import BOOKKEEPING, NAMING
from gnnrun.store.spelling import GROUPS, escaped, spell
from gnnrun.sweeps.overrides import final_override

NOT_IN_A_RECIPE = (*BOOKKEEPING, *NAMING, "seed")
HEADER = """\
# @package _global_
# What a search chose on validation. On another split, the items that chose it could be tested on.
"""


def write_recipe(path: Path, reruns: list[list[Job]]) -> None:
    """`reruns` has the jobs of each winner. The file sets every option, so that no later default can change them.

    What the winners share is its body, and what is a winner's own is a variant.
    """
    winners = [jobs[0] for jobs in reruns]
    options = [_options_of(winner.config) for winner in winners]
    shared = {key: value for key, value in options[0].items() if all(_has(own, key, value) for own in options)}

    recipe: dict[str, Any] = {"defaults": [{f"override /{key}": shared[key]} for key in GROUPS if key in shared]}
    for key, value in shared.items():
        group, _, name = key.partition(".")
        if name:
            recipe.setdefault(group, {})[name] = escaped(value)
        elif key not in GROUPS:
            recipe[key] = escaped(value)
    if len(winners) > 1:
        recipe["variants"] = {
            _variant_name(winner): [final_override(key, value) for key, value in own.items() if key not in shared]
            for winner, own in zip(winners, options, strict=True)
        }
    seeds = ",".join(str(job.config.seed) for job in reruns[0])
    recipe["hydra"] = {"sweeper": {"params": {"seed": seeds}}}
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, (HEADER + dump_yaml(recipe)).encode())


def _options_of(config: Config) -> dict[str, Any]:
    options = {group: config.section(group).choice for group in GROUPS}
    options |= {key: value for key, value in config.root_options.items() if key not in NOT_IN_A_RECIPE}
    for group in GROUPS:
        section = config.section(group)
        if not section.is_built_in:
            options[f"{group}._target_"] = section.target
        options |= {f"{group}.{name}": value for name, value in section.options.items() if not name.startswith("_")}
    return options


def _has(options: dict[str, Any], key: str, value: Any) -> bool:
    return key in options and options[key] == value


def _variant_name(winner: Job) -> str:
    """One such as `model=gcn dataset=texas` stands for those values in the table, which is then the search's own."""
    return spell({key: value for key, value in winner.swept.items() if key != "seed"})
