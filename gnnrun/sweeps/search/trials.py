"""The trials of a search, as work for a launcher."""

import functools
from dataclasses import dataclass

import optuna
from filelock import AcquireReturnProxy, FileLock
from optuna.trial import FrozenTrial, TrialState

from gnnrun.runs.context import RunContext
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.reporter import Reporter
from gnnrun.runs.team.leading import team_for
from gnnrun.runs.team.member import shared_with
from gnnrun.store.spelling import spell
from gnnrun.store.trials.cells import Cell
from gnnrun.store.trials.journal import LOCK_POLL_SECONDS
from gnnrun.store.trials.log import Trial, TrialLog, has_outcome, study_name, trial_name
from gnnrun.sweeps.search.proposals import Tried, num_untried, propose
from gnnrun.sweeps.search.scoring import CHECKS_PER_TRIAL, train_and_score
from gnnrun.system.failures import OUT_OF_MEMORY, is_disk_full, is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted

TRIALS_BEFORE_PRUNING = 5


@dataclass(frozen=True)
class Trials:
    """Each piece of this `Work` is one trial of one cell that ran to an outcome: a score, pruned or failed.

    A piece that finds every setting of its cell taken does nothing.
    """

    log: TrialLog

    @property
    def budget(self) -> int:
        return self.log.record.trials

    def left(self) -> list[int]:
        """The pieces still to be done.

        The cells of a data set take turns, so that a worker seldom has to propose before its cell's last trial is in.
        """
        datasets = list(dict.fromkeys(cell.values.get("dataset") for cell in self.log.cells))
        places = {}
        for cell in self.log.cells:
            dataset = datasets.index(cell.values.get("dataset"))
            ended = self.log.ended(cell)
            pieces = [piece for piece in range(self.budget) if piece not in ended]
            room = num_untried(cell, self.budget, [trial.stored for trial in ended.values()])
            for piece in pieces[:room]:
                places[cell.number * self.budget + piece] = (dataset, piece)
        return sorted(places, key=places.__getitem__)

    def do(self, index: int, context: RunContext) -> None:
        cell, piece = self._place(index)
        while not self.is_over(index):
            trial = self._begin(cell, piece)
            if trial is None:
                return
            self._run(trial, cell, trial_name(cell, piece), context)
        self.announce(index, context.reporter)

    def size(self, index: int) -> float:
        return 1  # What a trial will try is not known before it starts.

    def is_over(self, index: int) -> bool:
        cell, piece = self._place(index)
        return piece in self.log.ended(cell)

    def progress(self, index: int) -> float:
        return 0  # A trial has no checkpoints.

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        cell, piece = self._place(index)
        for trial in self._running(cell):
            if trial.user_attrs.get("piece") == piece:
                self._close(cell, trial, "its worker was killed" if killed else None)
        if killed and self.is_over(index):
            self.announce(index, context.reporter)

    def announce(self, index: int, reporter: Reporter) -> None:
        cell, piece = self._place(index)
        trial = self.log.ended(cell)[piece]
        reporter.trial_ended(trial.name, f"{spell(trial.point)}: {_outcome(trial)}")

    def close_abandoned(self) -> None:
        """Tell Optuna that the trials which a stopped command left open are over. None may be running."""
        for cell in self.log.cells:
            for trial in self._running(cell):
                self._close(cell, trial, error=None)

    def _place(self, index: int) -> tuple[Cell, int]:
        number, piece = divmod(index, self.budget)
        return self.log.cells[number], piece

    def _begin(self, cell: Cell, piece: int) -> optuna.Trial | None:
        """Takes a setting. The lock keeps other workers from taking it too."""
        with self._lock(cell):
            study = self._study(cell)
            point = propose(cell, piece, self.budget, self._taken(cell))
            if point is None:
                return None
            running = optuna.trial.create_trial(
                state=TrialState.RUNNING,
                params=point,
                distributions=cell.distributions,
                user_attrs={"piece": piece, "setting": spell(point)},
            )
            study_id = self.log.storage.get_study_id_from_name(study.study_name)
            return optuna.Trial(study, self.log.storage.create_new_trial(study_id, running))

    def _run(self, trial: optuna.Trial, cell: Cell, name: str, context: RunContext) -> None:
        try:
            experiment = context.assembler.assemble(cell.job(trial.params).config)
            if self._turns_out_a_repeat(trial, cell, experiment):
                trial.study.tell(trial, state=TrialState.FAIL)  # Without an error, so the piece is done again.
                return
            context.reporter.run_started(name, experiment.config.epochs)
            with team_for(experiment.config) as team:
                experiment = shared_with(team, experiment, context.assembler)
                score = train_and_score(experiment, team, trial, functools.partial(context.reporter.epoch, name))
            trial.study.tell(trial, score.merit)
        except optuna.TrialPruned:
            trial.study.tell(trial, state=TrialState.PRUNED)
        except Exception as error:
            # Neither Ctrl-C nor a full disk says anything about the setting, so the piece is left to be done again.
            raise_if_interrupted()
            if is_disk_full(error):
                raise
            trial.set_user_attr("error", _cause(error))
            trial.study.tell(trial, state=TrialState.FAIL)

    def _turns_out_a_repeat(self, trial: optuna.Trial, cell: Cell, experiment: Experiment) -> bool:
        """Only the assembled model tells which options are idle, and another worker may have found out meanwhile."""
        unused = experiment.unused_options()
        job = cell.job(trial.params)
        idle = [key for key in cell.space if all(option in unused for option in job.options_set_by(key))]
        if not idle:
            return False
        with self._lock(cell):
            others = [other for other in self._taken(cell) if other.number != trial.number]
            if trial.params in Tried(cell, others):
                return True
            trial.set_user_attr("idle", idle)
        return False

    def _taken(self, cell: Cell) -> list[FrozenTrial]:
        return [trial for trial in self.log.stored(cell) if trial.state == TrialState.RUNNING or has_outcome(trial)]

    def _running(self, cell: Cell) -> list[FrozenTrial]:
        return [trial for trial in self.log.stored(cell) if trial.state == TrialState.RUNNING]

    def _lock(self, cell: Cell) -> AcquireReturnProxy:
        return FileLock(self.log.folder.path / f".{study_name(cell)}.lock").acquire(poll_interval=LOCK_POLL_SECONDS)

    def _study(self, cell: Cell) -> optuna.Study:
        unpruned = max([TRIALS_BEFORE_PRUNING, *map(len, cell.files.values())])
        pruner = optuna.pruners.MedianPruner(unpruned, n_warmup_steps=CHECKS_PER_TRIAL // 4)
        if not self.log.stored(cell):
            optuna.create_study(
                storage=self.log.storage, study_name=study_name(cell), direction="maximize", load_if_exists=True
            )
        return optuna.load_study(study_name=study_name(cell), storage=self.log.storage, pruner=pruner)

    def _close(self, cell: Cell, trial: FrozenTrial, error: str | None) -> None:
        """Ends a trial that another process began, which only the storage can do."""
        storage = self.log.storage
        study_id = storage.get_study_id_from_name(study_name(cell))
        trial_id = storage.get_trial_id_from_study_id_trial_number(study_id, trial.number)
        if error is not None:
            storage.set_trial_user_attr(trial_id, "error", error)
        storage.set_trial_state_values(trial_id, TrialState.FAIL)


def _cause(error: Exception) -> str:
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    first_line = str(error).partition("\n")[0]
    return first_line[:200] if first_line else type(error).__name__


def _outcome(trial: Trial) -> str:
    if trial.state == "pruned":
        return "pruned"
    if trial.state == "fail":
        return f"failed: {trial.error}"
    return f"{trial.metric} {trial.score:.4f}"
