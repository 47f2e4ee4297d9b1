"""Hyper-parameter search with Optuna. A trial trains and validates, and never scores the test part."""

import contextlib
import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
import torch
import yaml
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import TrialState

from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.checks import check_jobs
from gnnrun.runs.files import read_json, write_bytes, write_csv, write_json
from gnnrun.runs.folders import RunFolder, SweepFolder, new_stamp, slug
from gnnrun.runs.job import GROUPS, Config, Job, as_typed, question, spell, with_values
from gnnrun.runs.launching import Bench, Launcher
from gnnrun.runs.migrations import FORMAT
from gnnrun.runs.reporter import Reporter
from gnnrun.runs.saved import require_trust
from gnnrun.runs.sweep import Results, lay_out, resume
from gnnrun.runs.tracking import Tracker
from gnnrun.tasks.metrics import LOWER_IS_BETTER
from gnnrun.training.loop import Training

Space = dict[str, dict[str, Any]]
"""For each key, `choices`, or `low`, `high` and `log`."""
CHECKS_A_TRIAL = 20
NOT_IN_A_RECIPE = ("device", "data_dir", "output_dir", "config_dirs", "experiment", "variant", "seed", "split_seed")


@dataclass(frozen=True)
class Search:
    """`bases` has a job for each combination of the config files searched over. Trials are numbered pieces of work."""

    folder: Path
    bases: list[Job]
    space: Space
    trials: int
    reruns: int
    command: str
    fingerprints: list[str]

    @classmethod
    def open(cls, folder: Path) -> "Search":
        saved = read_json(folder / "search.json")
        bases = [Job(job["config"], job["swept"]) for job in saved["bases"]]
        return cls(folder, bases, *(saved[key] for key in ("space", "trials", "reruns", "command", "fingerprints")))

    def study(self, seed: int = 0) -> optuna.Study:
        """Scores are stored so that higher is better."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage = JournalStorage(JournalFileBackend(str(self.folder / "trials.log")))
        sampler = optuna.samplers.TPESampler(seed=(self.bases[0].config["seed"] + seed) % 2**32, constant_liar=True)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=CHECKS_A_TRIAL // 4)
        return optuna.create_study(
            storage=storage,
            sampler=sampler,
            pruner=pruner,
            study_name="gnnrun",
            direction="maximize",
            load_if_exists=True,
        )

    def job(self, trial: optuna.trial.BaseTrial) -> Job:
        labels = {key: list(dict.fromkeys(base.swept[key] for base in self.bases)) for key in self.bases[0].swept}
        chosen = {key: trial.suggest_categorical(key, names) for key, names in labels.items()}
        base, values = next(base for base in self.bases if base.swept == chosen), {}
        for key, axis in self.space.items():
            if "choices" in axis:
                spelled = {as_typed(choice): choice for choice in axis["choices"]}
                values[key] = spelled[trial.suggest_categorical(key, list(spelled))]
            elif isinstance(axis["low"], int):
                values[key] = trial.suggest_int(key, axis["low"], axis["high"], log=axis["log"])
            else:
                values[key] = min(max(float(f"{trial.suggest_float(key, **axis):.3g}"), axis["low"]), axis["high"])
        return Job(
            with_values(base.config, values), base.swept | {key: as_typed(value) for key, value in values.items()}
        )

    def __call__(self, index: int, bench: Bench) -> None:
        study = self.study(index)
        trial = study.ask()
        trial.set_user_attr("piece", index)
        job = self.job(trial)
        trial.set_user_attr("setting", spell(job.swept))
        bench.reporter.run_started(name := f"trial {index + 1}", job.config["epochs"])
        try:
            study.tell(trial, self._train(trial, job.config, name, bench))
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
        except Exception as error:
            trial.set_user_attr("error", str(error).partition("\n")[0][:200] or type(error).__name__)
            study.tell(trial, state=TrialState.FAIL)
        self.announce(index, bench.reporter)

    def ended(self) -> dict[int, optuna.trial.FrozenTrial]:
        """A trial that was interrupted has not ended, and is tried again."""
        trials = self.study().get_trials(deepcopy=False)
        return {
            trial.user_attrs["piece"]: trial
            for trial in trials
            if trial.state.is_finished() and (trial.state != TrialState.FAIL or "error" in trial.user_attrs)
        }

    def size(self, index: int) -> float:
        return 1

    def is_over(self, index: int) -> bool:
        return index in self.ended()

    def settle(self, index: int, bench: Bench, killed: bool) -> None:
        study = self.study()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            if trial.user_attrs.get("piece", index) == index:
                if killed:
                    optuna.Trial(study, trial._trial_id).set_user_attr("error", "its worker was killed")
                study.tell(trial.number, state=TrialState.FAIL)
        if killed and self.is_over(index):
            self.announce(index, bench.reporter)

    def announce(self, index: int, reporter: Reporter) -> None:
        trial = self.ended()[index]
        notes = trial.user_attrs
        outcome = {TrialState.PRUNED: "pruned", TrialState.FAIL: f"failed: {notes.get('error')}"}.get(trial.state)
        reporter.trial_ended(
            f"trial {index + 1}",
            f"{notes.get('setting', '')}: {outcome or notes['metric'] + format(notes['score'], ' .4f')}",
        )

    def _train(self, trial: optuna.Trial, config: Config, name: str, bench: Bench) -> float:
        experiment = bench.assembler.assemble(config)
        experiment.use_threads()
        task, training = experiment.task, Training(experiment.trainer, experiment.task, experiment.encoder)
        # A task without labels picks epochs by its loss, which cannot compare settings.
        metric = task.shown[0] if task.score == "loss" else task.score
        sign, checks = -1 if metric in LOWER_IS_BETTER else 1, 0
        for row in training.epochs(lambda validation: {}):
            bench.reporter.epoch(name, row)
            if metric == task.score and (due := CHECKS_A_TRIAL * int(row["epoch"]) // config["epochs"]) > checks:
                trial.report(sign * training.history[training.best_epoch - 1][f"val/{metric}"], checks := due)
                if trial.should_prune():
                    raise optuna.TrialPruned
        with torch.no_grad():
            task.after_training(experiment.encoder)
            score = task.evaluate(experiment.encoder, ["val"])[f"val/{metric}"]
        if not math.isfinite(score):
            raise TrainingError(f"val/{metric} is undefined")
        trial.set_user_attr("metric", f"val {metric}")
        trial.set_user_attr("score", score)
        return sign * score


def begin_search(bases: list[Job], space: Space, trials: int, reruns: int, command: str, reporter: Reporter) -> Search:
    """Checks each choice and each end of each range, one key at a time, before anything is written."""
    ends = {key: axis.get("choices") or [axis["low"], axis["high"]] for key, axis in space.items()}
    first = {key: values[-1] for key, values in ends.items()}
    corners = [first] + [first | {key: value} for key, values in ends.items() for value in values[:-1]]
    jobs = [
        replace(base, config=with_values(base.config, values), swept={}, typed=(*base.typed, *space))
        for base in bases
        for values in corners
    ]
    if any(job.config["split"].get("fold") == "all" for job in jobs):
        raise InputError(
            "A search needs one split: with all folds, each one's test part would help to choose. Add split.fold=0."
        )
    if len({question(job.config) for job in jobs}) > 1:
        raise InputError(
            "This search changes the data or what is predicted, so the easiest problem would win. Give those dataset. "
            "and task. options one value each."
        )
    assembler = Assembler()
    check_jobs(jobs, assembler, reporter)
    folder = Path(bases[0].config["output_dir"], "searches", f"{new_stamp()}-{slug(bases[0].choice('dataset'))}")
    folder.mkdir(parents=True)
    search = Search(
        folder, bases, space, trials, reruns, command, [assembler.record(base.config).fingerprint for base in bases]
    )
    write_json(
        folder / "search.json",
        {"format": FORMAT} | {key: value for key, value in asdict(search).items() if key != "folder"},
    )
    return search


def finish_search(search: Search, trust: bool, launcher: Launcher, reporter: Reporter) -> Results:
    """Runs the trials that are left, then the winner on fresh seeds."""
    bench = Bench(Assembler(), Tracker(search.folder.parent.parent, reporter.warn), reporter)
    pointer = search.folder / "winner.json"
    for base, fingerprint in zip(search.bases, search.fingerprints, strict=True):
        require_trust(base.config, trust)
        if bench.assembler.record(base.config).fingerprint != fingerprint:
            raise InputError("The data has changed since this search began. Restore it, or start a new search.")
    with RunFolder(search.folder).claim():
        if not pointer.exists():
            left = sorted(set(range(search.trials)) - set(search.ended()))
            for index in {
                trial.user_attrs.get("piece", 0) for trial in search.study().get_trials(states=[TrialState.RUNNING])
            }:
                search.settle(index, bench, killed=False)
            reporter.sweep_started(len(left), "trial")
            try:
                launcher.run(search, left, bench)
            finally:
                with contextlib.suppress(OSError):
                    _write_trials(search)
            jobs = _winner(search, reporter)
            folder, _ = lay_out([(job, bench.assembler.record(job.config).fingerprint) for job in jobs], search.command)
            write_json(pointer, {"format": FORMAT, "sweep": folder.path.name})
    return resume(
        SweepFolder(search.folder.parent.parent / "sweeps" / Path(read_json(pointer)["sweep"]).name),
        trust,
        launcher,
        reporter,
    )


def _write_trials(search: Search) -> None:
    rows = [
        {
            "trial": index + 1,
            "state": trial.state.name.lower(),
            **trial.params,
            "score": trial.user_attrs.get("score"),
            "error": trial.user_attrs.get("error", ""),
        }
        for index, trial in sorted(search.ended().items())
    ]
    write_csv(search.folder / "trials.csv", pd.DataFrame(rows))


def _winner(search: Search, reporter: Reporter) -> list[Job]:
    """The reruns keep the search's split: under another, what was validated on could be tested on."""
    ended = search.ended()
    complete = [
        trial for _, trial in sorted(ended.items()) if trial.value is not None and trial.state == TrialState.COMPLETE
    ]
    if len(ended) < search.trials:
        raise TrainingError(
            f"{search.trials - len(ended)} trials did not end. Go on with: gnnrun resume {search.folder}"
        )
    if not complete:
        raise TrainingError(f"No trial succeeded. Their errors are in {search.folder / 'trials.csv'}.")
    best = max(complete, key=lambda trial: trial.value or 0)
    job = search.job(optuna.trial.FixedTrial(best.params))
    config, seed = job.config | {"output_dir": str(search.folder.parent.parent)}, job.config["seed"]
    config["split_seed"] = seed if config["split_seed"] is None else config["split_seed"]
    seeds = [(seed + step) % 2**32 for step in range(1, search.reruns + 1)]
    _write_recipe(search.folder / "experiment" / "best.yaml", config, seeds)
    reporter.note(
        f"Best of {len(ended)} trials, with {best.user_attrs['metric']} {best.user_attrs['score']:.4f}: "
        f"{spell(job.swept)}"
    )
    return [Job(config | {"seed": fresh}, job.swept | {"seed": str(fresh)}) for fresh in seeds]


def _write_recipe(path: Path, config: Config, seeds: list[int]) -> None:
    content: dict[str, Any] = {"defaults": [{f"override /{group}": config[group]["_choice_"]} for group in GROUPS]}
    for key, value in config.items():
        if key not in NOT_IN_A_RECIPE:
            content[key] = (
                {name: item for name, item in value.items() if not name.startswith("_")} if key in GROUPS else value
            )
    content |= {
        "split_seed": config["split_seed"],
        "hydra": {"sweeper": {"params": {"seed": ",".join(map(str, seeds))}}},
    }
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True).replace("${", r"\${")
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, f"# @package _global_\n# The winner of a search, chosen on validation.\n{text}".encode())
