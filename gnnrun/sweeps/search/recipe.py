"""The experiment file that trains a search's winners again."""

from pathlib import Path
from typing import Any

from gnnrun.store.config import dump_yaml
from gnnrun.store.files import write_bytes
from gnnrun.store.followers import filled, placeholder
from gnnrun.store.job import Job
from gnnrun.store.settings import BOOKKEEPING, NAMING
from gnnrun.store.spelling import GROUPS, escaped, spell
from gnnrun.sweeps.overrides import override_of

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
    options = [_options_of(winner) for winner in winners]
    shared = {key: value for key, value in options[0].items() if all(_has(own, key, value) for own in options)}

    recipe: dict[str, Any] = {"defaults": [{f"override /{key}": shared[key]} for key in GROUPS if key in shared]}
    for key, value in shared.items():
        group, _, name = key.partition(".")
        if name:
            recipe.setdefault(group, {})[name] = value
        elif key not in GROUPS:
            recipe[key] = value
    if len(winners) > 1:
        recipe["variants"] = {
            _variant_name(winner): [override_of(key, value) for key, value in own.items() if key not in shared]
            for winner, own in zip(winners, options, strict=True)
        }
    seeds = ",".join(str(job.config.seed) for job in reruns[0])
    recipe["hydra"] = {"sweeper": {"params": {"seed": seeds}}}
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, (HEADER + dump_yaml(recipe)).encode())


def _options_of(winner: Job) -> dict[str, Any]:
    """As a config file has them: the only interpolation in them is `${seed}`."""
    config = winner.config
    if winner.followers is not None:
        config = winner.followers.with_values({"seed": placeholder("seed")}).applied_to(config)
    options = {group: config.section(group).choice for group in GROUPS}
    options |= {key: value for key, value in config.root_options.items() if key not in NOT_IN_A_RECIPE}
    for group in GROUPS:
        section = config.section(group)
        if not section.is_built_in:
            options[f"{group}._target_"] = section.target
        options |= {f"{group}.{name}": value for name, value in section.options.items() if not name.startswith("_")}
    options |= {f"mlflow.{name}": value for name, value in config.mlflow if value}
    return {key: _reading_the_seed(escaped(value)) for key, value in options.items()}


def _reading_the_seed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _reading_the_seed(inner) for name, inner in value.items()}
    return filled(value, {"seed": "${seed}"})


def _has(options: dict[str, Any], key: str, value: Any) -> bool:
    return key in options and options[key] == value


def _variant_name(winner: Job) -> str:
    """One such as `model=gcn dataset=texas` stands for those values in the table, which is then the search's own."""
    return spell({key: value for key, value in winner.swept.items() if key != "seed"})
