"""The best trial of each cell of a search, and the sweep that scores those on fresh seeds."""

from dataclasses import replace
from pathlib import Path

from gnnrun.errors import TrainingError, counted
from gnnrun.runs.context import RunContext
from gnnrun.runs.fingerprints import fingerprint_now
from gnnrun.store.folders import SweepFolder
from gnnrun.store.job import Job
from gnnrun.store.spelling import spell
from gnnrun.store.trials.log import Trial
from gnnrun.sweeps.layout import lay_out
from gnnrun.sweeps.search.recipe import write_recipe
from gnnrun.sweeps.search.trials import Trials


def plan_winners(trials: Trials, context: RunContext) -> SweepFolder:
    """Write the recipe, and the plan of the sweep, which is then run as any stopped sweep is resumed."""
    log = trials.log
    best_trials = _best_trials(trials)
    reruns = [_reruns(best, log.record.reruns, log.folder.output_dir) for best in best_trials]
    write_recipe(log.folder.path / "experiment" / "best.yaml", reruns)
    if len(log.cells) == 1:
        (best,) = best_trials
        num_trials = counted(len(log.ended(best.cell)), "trial")
        context.reporter.note(f"Best of {num_trials}, with {best.metric} {best.score:.4f}: {spell(best.point)}")

    jobs = [job for of_one_cell in reruns for job in of_one_cell]
    folder, plan = lay_out([(job, fingerprint_now(job.config, context.assembler)) for job in jobs])
    sweep = SweepFolder(folder.path)
    # The search names the sweep before it is written, so that a stop between the two leaves no stray sweep.
    log.folder.write_winner(sweep.path)
    trial_seeds = tuple(sorted({base.config.seed for base in log.record.bases}))
    sweep.write_plan(plan, log.record.command, context.assembler.code, trial_seeds)
    return sweep


def _best_trials(trials: Trials) -> list[Trial]:
    """A cell in which no trial succeeded has none, and does not hold up the others."""
    folder = trials.log.folder.path
    num_left = len(trials.left())
    if num_left > 0:
        raise TrainingError(f"{counted(num_left, 'trial')} did not end. Go on with: gnnrun resume {folder}")
    best_trials = [best for best in map(trials.log.best, trials.log.cells) if best is not None]
    if not best_trials:
        raise TrainingError(f"No trial succeeded. Their errors are in {folder / 'trials.csv'}.")
    return best_trials


def _reruns(best: Trial, count: int, output_dir: Path) -> list[Job]:
    """They keep the search's split: under another, the items that chose the winner could be tested on."""
    winner = best.cell.job(best.point)
    config = winner.config
    split_seed = config.seed if config.split_seed is None else config.split_seed
    # A table of several cells has a row for each, whatever was chosen in it.
    swept = best.cell.values or winner.swept
    jobs = []
    for step in range(1, count + 1):
        seed = (config.seed + step) % 2**32
        rerun = winner.with_values({"seed": seed})
        # It is no override, since as one it would be refused on a split that is not drawn.
        rerun_config = rerun.config.with_values({"split_seed": split_seed, "output_dir": str(output_dir)})
        jobs.append(replace(rerun, config=rerun_config, swept=swept | {"seed": str(seed)}))
    return jobs
