"""The best trial of a search: the sweep that scores it on fresh seeds, and the recipe that repeats that sweep."""

from pathlib import Path
from typing import Any

import yaml
from optuna.trial import FixedTrial, FrozenTrial, TrialState

from gnnrun.errors import TrainingError
from gnnrun.runs.context import RunContext
from gnnrun.store.config import Config
from gnnrun.store.files import write_bytes
from gnnrun.store.folders import SweepFolder
from gnnrun.store.job import Job
from gnnrun.store.spelling import GROUPS, spell
from gnnrun.sweeps.layout import lay_out
from gnnrun.sweeps.search.space import proposed_job
from gnnrun.sweeps.search.trials import Trials

NOT_IN_A_RECIPE = ("device", "data_dir", "output_dir", "config_dirs", "experiment", "variant", "seed")
RECIPE_HEADER = "# @package _global_\n# The winner of a search, chosen on validation.\n"


def plan_winner(trials: Trials, context: RunContext) -> SweepFolder:
    """Write the recipe, and the plan of the sweep, which is then run as any stopped sweep is resumed."""
    best = _best_trial(trials)
    winner = proposed_job(FixedTrial(best.params), trials.bases, trials.record.space)
    reruns = _reruns(winner, trials.record.reruns, trials.folder.output_dir)
    seeds = [job.config.seed for job in reruns]
    _write_recipe(trials.folder.path / "experiment" / "best.yaml", reruns[0].config, seeds)
    score = f"{best.user_attrs['metric']} {best.user_attrs['score']:.4f}"
    context.reporter.note(f"Best of {trials.record.trials} trials, with {score}: {spell(winner.swept)}")

    folder, plan = lay_out([(job, context.assembler.record(job.config).fingerprint) for job in reruns])
    sweep = SweepFolder(folder.path)
    # The search names the sweep before it is written, so that a stop between the two leaves no stray sweep.
    trials.folder.write_winner(sweep.path)
    sweep.write_plan(plan, trials.record.command, context.assembler.code)
    return sweep


def _best_trial(trials: Trials) -> FrozenTrial:
    ended = trials.ended()
    num_left = trials.record.trials - len(ended)
    if num_left > 0:
        raise TrainingError(f"{num_left} trials did not end. Go on with: gnnrun resume {trials.folder.path}")
    complete = [trial for trial in ended.values() if trial.state == TrialState.COMPLETE]
    if not complete:
        raise TrainingError(f"No trial succeeded. Their errors are in {trials.folder.path / 'trials.csv'}.")
    return max(complete, key=lambda trial: trial.values[0])


def _reruns(winner: Job, count: int, output_dir: Path) -> list[Job]:
    """They keep the search's split: under another, the items that chose the winner could be tested on."""
    config = winner.config
    split_seed = config.seed if config.split_seed is None else config.split_seed
    jobs = []
    for step in range(1, count + 1):
        seed = (config.seed + step) % 2**32
        rerun = config.with_values({"seed": seed, "split_seed": split_seed, "output_dir": str(output_dir)})
        jobs.append(Job(rerun, winner.swept | {"seed": str(seed)}))
    return jobs


def _write_recipe(path: Path, config: Config, seeds: list[int]) -> None:
    """An experiment file that picks the same config files, sets every option, and sweeps the seeds."""
    recipe: dict[str, Any] = {"defaults": [{f"override /{group}": config.section(group).choice} for group in GROUPS]}
    for key, value in config.root_options.items():
        if key not in NOT_IN_A_RECIPE:
            recipe[key] = value
    for group in GROUPS:
        options = config.section(group).options
        recipe[group] = {name: value for name, value in options.items() if not name.startswith("_")}
    recipe["hydra"] = {"sweeper": {"params": {"seed": ",".join(map(str, seeds))}}}
    text = yaml.safe_dump(recipe, sort_keys=False, allow_unicode=True)
    text = text.replace("${", r"\${")  # The values are final, so Hydra must not take any for an interpolation.
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, (RECIPE_HEADER + text).encode())
