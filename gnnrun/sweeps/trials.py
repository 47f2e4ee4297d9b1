"""The trials of a search, proposed by Optuna. A trial trains and validates, and never scores the test part."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import optuna
import torch
from optuna.storages import JournalStorage
from optuna.trial import TrialState

from gnnrun.errors import TrainingError
from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.folders import SearchFolder
from gnnrun.store.job import Job
from gnnrun.store.records import Choices, Space
from gnnrun.store.spelling import as_typed, spell
from gnnrun.sweeps.journal import Journal
from gnnrun.system.failures import OUT_OF_MEMORY, is_disk_full, is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.tasks.objectives.metrics import LOWER_IS_BETTER
from gnnrun.training.loop import Training

CHECKS_A_TRIAL = 20
STUDY = "gnnrun"


@dataclass(frozen=True)
class Search:
    """`bases` has a job for each combination of the config files searched over. Trials are numbered pieces of work."""

    folder: SearchFolder
    bases: list[Job]
    space: Space
    trials: int
    reruns: int
    command: str
    fingerprints: list[str]

    @functools.cached_property
    def storage(self) -> JournalStorage:
        """Kept, so that each process reads each record once. Scores are stored so that higher is better."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage = JournalStorage(Journal(self.folder.path / "trials.log"))
        if STUDY not in optuna.get_all_study_names(storage):
            optuna.create_study(storage=storage, study_name=STUDY, direction="maximize", load_if_exists=True)
        return storage

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "storage"}

    def study(self, seed: int = 0) -> optuna.Study:
        sampler = optuna.samplers.TPESampler(seed=(self.bases[0].config.seed + seed) % 2**32, constant_liar=True)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=CHECKS_A_TRIAL // 4)
        return optuna.load_study(study_name=STUDY, storage=self.storage, sampler=sampler, pruner=pruner)

    def job(self, trial: optuna.trial.BaseTrial) -> Job:
        labels = {key: list(dict.fromkeys(base.swept[key] for base in self.bases)) for key in self.bases[0].swept}
        chosen = {key: trial.suggest_categorical(key, names) for key, names in labels.items()}
        base, values = next(base for base in self.bases if base.swept == chosen), {}
        for key, axis in self.space.items():
            if isinstance(axis, Choices):
                spelled = {as_typed(choice): choice for choice in axis.choices}
                values[key] = spelled[trial.suggest_categorical(key, list(spelled))]
            elif isinstance(axis.low, int):
                values[key] = trial.suggest_int(key, axis.low, int(axis.high), log=axis.log)
            else:
                values[key] = min(
                    max(float(f"{trial.suggest_float(key, axis.low, axis.high, log=axis.log):.3g}"), axis.low),
                    axis.high,
                )
        return Job(
            base.config.with_values(values), base.swept | {key: as_typed(value) for key, value in values.items()}
        )

    def do(self, index: int, context: RunContext) -> None:
        study = self.study(index)
        trial = study.ask()
        trial.set_user_attr("piece", index)
        job = self.job(trial)
        trial.set_user_attr("setting", spell(job.swept))
        context.reporter.run_started(name := f"trial {index + 1}", job.config.epochs)
        try:
            study.tell(trial, self._train(trial, job.config, name, context))
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
        except Exception as error:
            # Neither Ctrl-C nor a full disk says anything about the setting, so the trial is left to be tried again.
            raise_if_interrupted()
            if is_disk_full(error):
                raise
            cause = OUT_OF_MEMORY if is_out_of_memory(error) else str(error).partition("\n")[0][:200]
            trial.set_user_attr("error", cause or type(error).__name__)
            study.tell(trial, state=TrialState.FAIL)
        self.announce(index, context.reporter)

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

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        study = self.study()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            if trial.user_attrs.get("piece", index) == index:
                if killed:
                    optuna.Trial(study, trial._trial_id).set_user_attr("error", "its worker was killed")
                study.tell(trial.number, state=TrialState.FAIL)
        if killed and self.is_over(index):
            self.announce(index, context.reporter)

    def announce(self, index: int, reporter: Reporter) -> None:
        trial = self.ended()[index]
        notes = trial.user_attrs
        outcome = {TrialState.PRUNED: "pruned", TrialState.FAIL: f"failed: {notes.get('error')}"}.get(trial.state)
        reporter.trial_ended(
            f"trial {index + 1}",
            f"{notes.get('setting', '')}: {outcome or notes['metric'] + format(notes['score'], ' .4f')}",
        )

    def _train(self, trial: optuna.Trial, config: Config, name: str, context: RunContext) -> float:
        experiment = context.assembler.assemble(config)
        experiment.use_threads()
        task, training = experiment.task, Training(experiment.trainer, experiment.task, experiment.encoder)
        # A task without labels picks epochs by its loss, which cannot compare settings.
        metric = task.shown[0] if task.score == "loss" else task.score
        sign, checks = -1 if metric in LOWER_IS_BETTER else 1, 0
        for row in training.epochs(lambda validation: {}):
            raise_if_interrupted()
            context.reporter.epoch(name, row)
            if metric == task.score and (due := CHECKS_A_TRIAL * int(row["epoch"]) // config.epochs) > checks:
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
