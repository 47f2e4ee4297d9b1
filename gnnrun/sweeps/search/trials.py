"""The trials of a search, as work for a launcher."""

import functools
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.trial import FrozenTrial, TrialState

from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import SearchFolder
from gnnrun.store.job import Job
from gnnrun.store.records import SearchRecord
from gnnrun.store.spelling import spell
from gnnrun.sweeps.search.journal import Journal
from gnnrun.sweeps.search.scoring import CHECKS_PER_TRIAL, TrialScore, train_and_score
from gnnrun.sweeps.search.space import proposed_job
from gnnrun.system.failures import OUT_OF_MEMORY, is_disk_full, is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted

STUDY = "gnnrun"
TRIALS_BEFORE_PRUNING = 5


@dataclass(frozen=True)
class Trials:
    """Each piece of this `Work` is one trial that ran to an outcome: a score, pruned or failed.

    A piece that is cut off is done again as a new trial, so Optuna's numbers are not those of the pieces. A trial's
    `user_attrs` hold its `piece` and `setting`, and in the end its `metric` and `score`, or its `error`.
    """

    folder: SearchFolder
    record: SearchRecord

    @property
    def bases(self) -> list[Job]:
        return [Job(base.config, base.swept) for base in self.record.bases]

    def do(self, index: int, context: RunContext) -> None:
        study = self._study(seed_offset=index)
        trial = study.ask()
        trial.set_user_attr("piece", index)
        job = proposed_job(trial, self.bases, self.record.space)
        trial.set_user_attr("setting", spell(job.swept))
        context.reporter.run_started(_name(index), job.config.epochs)
        try:
            score = _train(job, trial, _name(index), context)
            trial.set_user_attr("metric", f"val {score.metric}")
            trial.set_user_attr("score", score.value)
            study.tell(trial, score.merit)
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
        except Exception as error:
            # Neither Ctrl-C nor a full disk says anything about the setting, so the piece is left to be done again.
            raise_if_interrupted()
            if is_disk_full(error):
                raise
            trial.set_user_attr("error", _cause(error))
            study.tell(trial, state=TrialState.FAIL)
        self.announce(index, context.reporter)

    def size(self, index: int) -> float:
        return 1  # What a trial will try is not known before it starts.

    def is_over(self, index: int) -> bool:
        return index in self.ended()

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        study = self._study()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            if trial.user_attrs.get("piece") != index:
                continue
            if killed:
                self._record_error(trial, "its worker was killed")
            study.tell(trial.number, state=TrialState.FAIL)
        if killed and self.is_over(index):
            self.announce(index, context.reporter)

    def announce(self, index: int, reporter: Reporter) -> None:
        trial = self.ended()[index]
        setting = trial.user_attrs.get("setting", "")
        reporter.trial_ended(_name(index), f"{setting}: {_outcome(trial)}")

    def ended(self) -> dict[int, FrozenTrial]:
        """The trials that ran to an outcome, by their piece and in that order."""
        trials = self._study().get_trials(deepcopy=False)
        by_piece = {trial.user_attrs["piece"]: trial for trial in trials if _has_outcome(trial)}
        return dict(sorted(by_piece.items()))

    def close_abandoned(self) -> None:
        """Tell Optuna that the trials which a stopped command left open are over. None may be running."""
        study = self._study()
        for trial in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(trial.number, state=TrialState.FAIL)

    def _study(self, seed_offset: int = 0) -> optuna.Study:
        seed = (self.record.bases[0].config.seed + seed_offset) % 2**32
        # With the constant liar, workers do not all propose the setting that one of them is already trying.
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
        pruner = optuna.pruners.MedianPruner(TRIALS_BEFORE_PRUNING, n_warmup_steps=CHECKS_PER_TRIAL // 4)
        return optuna.load_study(study_name=STUDY, storage=self._storage, sampler=sampler, pruner=pruner)

    @functools.cached_property
    def _storage(self) -> JournalStorage:
        """Kept, so that each process reads each entry of the journal once."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage = JournalStorage(Journal(self.folder.path / "trials.log"))
        if STUDY not in optuna.get_all_study_names(storage):
            optuna.create_study(storage=storage, study_name=STUDY, direction="maximize", load_if_exists=True)
        return storage

    def _record_error(self, trial: FrozenTrial, error: str) -> None:
        """Write to a trial that another process asked for, which only the storage can do."""
        study_id = self._storage.get_study_id_from_name(STUDY)
        trial_id = self._storage.get_trial_id_from_study_id_trial_number(study_id, trial.number)
        self._storage.set_trial_user_attr(trial_id, "error", error)

    def __getstate__(self) -> dict[str, Any]:
        """Another process opens the journal for itself."""
        return {"folder": self.folder, "record": self.record}


def _name(index: int) -> str:
    return f"trial {index + 1}"


def _train(job: Job, trial: optuna.Trial, name: str, context: RunContext) -> TrialScore:
    experiment = context.assembler.assemble(job.config)
    return train_and_score(experiment, trial, on_epoch=functools.partial(context.reporter.epoch, name))


def _cause(error: Exception) -> str:
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    first_line = str(error).partition("\n")[0]
    return first_line[:200] if first_line else type(error).__name__


def _has_outcome(trial: FrozenTrial) -> bool:
    if trial.state == TrialState.FAIL:
        return "error" in trial.user_attrs  # Without one, it was only cut off.
    return trial.state.is_finished()


def _outcome(trial: FrozenTrial) -> str:
    if trial.state == TrialState.PRUNED:
        return "pruned"
    if trial.state == TrialState.FAIL:
        return f"failed: {trial.user_attrs['error']}"
    return f"{trial.user_attrs['metric']} {trial.user_attrs['score']:.4f}"
