"""One run in MLflow, and sending it what it lacks."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.tracking.content import CURVES, Point, RunContent
from gnnrun.tracking.store import Connection

if TYPE_CHECKING:
    from mlflow.entities import Run

DESCRIPTION_TAG = "mlflow.note.content"


class MlflowRun:
    """Remembers what MLflow holds of a run, so that nothing is sent twice and MLflow is asked only once."""

    def __init__(self, connection: Connection, run: "Run") -> None:
        self._client = connection.client
        self._id = run.info.run_id
        self._status = run.info.status
        self._param_keys = set(run.data.params)
        self._metrics = dict(run.data.metrics)
        self._is_described = DESCRIPTION_TAG in run.data.tags
        self._last_steps = {key: self._fetch_last_step(key) for key in self._metrics if key.startswith(CURVES)}

    @classmethod
    def open(cls, connection: Connection, content: RunContent, is_new: bool) -> "MlflowRun":
        """The MLflow run that the folder had before, or else a new one. `is_new` saves looking for it."""
        run = None if is_new else connection.find_run(content.id)
        if run is None:
            tags = content.identity_tags
            run = connection.client.create_run(connection.experiment_id, tags=tags, run_name=content.name)
        return cls(connection, run)

    def update(self, content: RunContent) -> None:
        """The status goes last, so that a run which MLflow shows as ended is complete there."""
        if not content.has_ended and self._status != content.status:
            self._client.update_run(self._id, content.status)
        self._log_params(content.params)
        self._log_curves(content.curves)
        if content.has_ended:
            self.log_metrics(content.metrics)
            self.log_artifacts(content.artifacts)
            self._log_outcome(content)
            self._client.set_terminated(self._id, content.status)
        self._status = content.status

    def log_metrics(self, metrics: dict[str, float]) -> None:
        changed = {key: value for key, value in metrics.items() if self._metrics.get(key) != value}
        self._log_points([Point(key, value, step=0) for key, value in changed.items()])
        self._metrics.update(changed)

    def log_artifacts(self, paths: list[Path]) -> None:
        for path in paths:
            if path.is_dir():
                self._client.log_artifacts(self._id, str(path), path.name)
            else:
                self._client.log_artifact(self._id, str(path))

    def _log_params(self, params: dict[str, str]) -> None:
        """MLflow refuses to change a param, so one that it has is left as it is."""
        from mlflow.entities import Param

        missing = [Param(key, value) for key, value in params.items() if key not in self._param_keys]
        if missing:
            self._client.log_batch(self._id, params=missing)
            self._param_keys.update(params)

    def _log_curves(self, curves: list[Point]) -> None:
        missing = [point for point in curves if point.step > self._last_steps.get(point.key, 0)]
        self._log_points(missing)
        for point in missing:
            self._last_steps[point.key] = point.step

    def _log_points(self, points: list[Point]) -> None:
        from mlflow.entities import Metric

        milliseconds = int(time.time() * 1000)
        metrics = [Metric(point.key, point.value, milliseconds, point.step) for point in points]
        if metrics:
            self._client.log_batch(self._id, metrics=metrics)

    def _log_outcome(self, content: RunContent) -> None:
        from mlflow.entities import RunTag

        tags = [RunTag(key, text) for key, text in content.outcome_tags.items()]
        if content.description and not self._is_described:  # The user may have edited the one that is there.
            tags.append(RunTag(DESCRIPTION_TAG, content.description))
        self._client.log_batch(self._id, tags=tags)

    def _fetch_last_step(self, key: str) -> int:
        return max(point.step for point in self._client.get_metric_history(self._id, key))
