"""A search in MLflow: one run, with its trials nested under it.

MLflow's UI shows nested runs folded away. Their scores have names of their own too, so that neither a chart nor a
query for the best run takes a trial for a run with a model.
"""

import time
from typing import TYPE_CHECKING

from gnnrun.store.config import Config
from gnnrun.store.folders import NAME
from gnnrun.store.followers import TAG
from gnnrun.store.job import Job
from gnnrun.store.spelling import spell
from gnnrun.store.trials.log import Trial, TrialLog
from gnnrun.tracking.artifacts import send_artifacts
from gnnrun.tracking.content import LONGEST_TAG, as_metrics, experiment_of, params_of, tags_of
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.origin import origin_now
from gnnrun.tracking.stores.connection import SEARCH_TAG, Connection

if TYPE_CHECKING:
    from mlflow.entities import Run

TRIAL_TAG = "gnnrun.trial"
"""Which trial a run is, as `CELL.PIECE`. The search's own run has none."""
PARENT_TAG = "mlflow.parentRunId"
STATUSES = {"complete": "FINISHED", "pruned": "KILLED", "fail": "FAILED"}


class TrialMirror:
    """Sends what a search's folder holds and MLflow lacks. What was deleted there stays deleted.

    As with a `Tracker`, a failure is a warning, and a later `gnnrun resume` sends what was missed.
    """

    def __init__(self, tracker: Tracker, log: TrialLog) -> None:
        self._tracker = tracker
        self._log = log
        self._name = log.folder.path.name
        self._config = _shared_config(log.record.bases[0].job)
        self._is_off = False
        self._parent: Run | None = None
        self._known: dict[str, Run] = {}
        self._sent: set[str] = set()
        self._tags: dict[str, str] = {}

    def catch_up(self) -> None:
        """Sends the trials that have ended."""
        self._sync(closing=False)

    def close(self) -> None:
        """Also sends the search's files, and ends its run."""
        self._sync(closing=True)

    def _sync(self, closing: bool) -> None:
        if self._is_off or self._tracker.is_off:
            return
        self._is_off = True  # It stays so after a failure, which would otherwise hold up every trial.
        with self._tracker.warning_on_failure(self._log.folder.path):
            trials = self._log.all_ended()
            if trials:
                self._send(trials, closing)
            self._is_off = False

    def _send(self, trials: list[Trial], closing: bool) -> None:
        connection = self._tracker.connect(experiment_of(self._config))
        if self._parent is None:
            self._parent = self._open(connection)
        if self._parent.info.lifecycle_stage != "active":
            return
        for trial in trials:
            if _id_of(trial) not in self._sent:
                self._send_trial(connection, trial, self._parent.info.run_id)
                self._sent.add(_id_of(trial))
        if closing and self._parent.info.status != "FINISHED":
            self._end(connection, self._parent, trials)

    def _open(self, connection: Connection) -> "Run":
        """Finds what an earlier command sent, and returns the search's own run."""
        origin = origin_now(self._config, attempt=id(self))
        self._tags = tags_of(self._config, self._log.record.command, origin) | {SEARCH_TAG: self._name}
        self._known = {run.data.tags.get(TRIAL_TAG, ""): run for run in self._find_runs(connection)}
        for trial_id, run in self._known.items():
            if run.info.status != "RUNNING" or run.info.lifecycle_stage != "active":
                self._sent.add(trial_id)
        if "" in self._known:
            return self._known[""]
        name = self._config.mlflow.run_name or f"search {self._name}"
        return connection.create_run(name, self._tags)

    def _find_runs(self, connection: Connection) -> list["Run"]:
        from mlflow.entities import ViewType

        if not NAME.fullmatch(self._name):  # It goes into a query, and the folder may have been renamed.
            raise ValueError(f"{self._name!r} is not the name of a search")
        query = f"tags.`{SEARCH_TAG}` = '{self._name}'"
        runs = []
        token = None
        while True:
            page = connection.client.search_runs([connection.experiment_id], query, ViewType.ALL, page_token=token)
            runs += page
            token = page.token
            if not token:
                return runs

    def _send_trial(self, connection: Connection, trial: Trial, parent_id: str) -> None:
        """The status goes last, so that a trial which was sent only in part is known, and sent again."""
        from mlflow.entities import Metric, Param

        # In format 1, a trial could fail before it had all its values.
        is_whole = trial.point.keys() == trial.cell.axes.keys()
        config = trial.cell.job(trial.point).config if is_whole else None
        run = self._known.get(_id_of(trial))
        if run is None:
            tags = {TRIAL_TAG: _id_of(trial), PARENT_TAG: parent_id, "gnnrun.state": trial.state}
            if trial.error:
                tags["gnnrun.error"] = trial.error
            own_tags = {} if config is None else config.mlflow.tags
            run = connection.create_run(trial.name, self._tags | own_tags | tags)
        options = {} if config is None else params_of(config)
        params = [Param(key, value) for key, value in options.items()]
        values = {"trial/seconds": trial.seconds}
        if trial.score is not None:
            values[f"trial/{trial.metric.replace(' ', '_')}"] = trial.score
        milliseconds = int(time.time() * 1000)
        metrics = [Metric(key, value, milliseconds, 0) for key, value in as_metrics(values).items()]
        connection.client.log_batch(run.info.run_id, metrics, params, synchronous=True)
        connection.client.set_terminated(run.info.run_id, STATUSES[trial.state])

    def _end(self, connection: Connection, parent: "Run", trials: list[Trial]) -> None:
        run_id = parent.info.run_id
        send_artifacts(connection, run_id, parent.info.artifact_uri, self._log.folder.path, but_for=())
        winner = self._log.folder.winner()
        if winner is None:
            all_failed = all(trial.state == "fail" for trial in trials)
            connection.client.set_terminated(run_id, "FAILED" if all_failed else "KILLED")
            return
        best_trials = [best for best in map(self._log.best, self._log.cells) if best is not None]
        chosen = "\n".join(spell(best.cell.values | best.point) for best in best_trials)
        connection.client.set_tag(run_id, "gnnrun.chosen", chosen[:LONGEST_TAG])
        connection.client.set_tag(run_id, "gnnrun.winners", winner.path.name)
        connection.client.set_terminated(run_id, "FINISHED")


def _shared_config(base: Job) -> Config:
    """A name or a tag that follows a searched option or the seed is not true of the search as a whole."""
    following = {} if base.followers is None else base.followers.templates
    labels = base.config.mlflow
    tags = {name: value for name, value in labels.tags.items() if f"{TAG}{name}" not in following}
    name = None if "mlflow.run_name" in following else labels.run_name
    return base.config.with_values({"mlflow.tags": tags, "mlflow.run_name": name})


def _id_of(trial: Trial) -> str:
    return f"{trial.cell.number}.{trial.piece}"
