"""One run in MLflow, and sending it what it lacks."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.tracking.artifacts import send_artifacts
from gnnrun.tracking.content import DataInput, Point, RunContent
from gnnrun.tracking.stores.connection import Connection

if TYPE_CHECKING:
    from mlflow.entities import Run

DESCRIPTION_TAG = "mlflow.note.content"


class MlflowRun:
    """Remembers what MLflow holds of a run, so that nothing is sent twice and MLflow is asked only once."""

    def __init__(self, connection: Connection, run: "Run") -> None:
        self._connection = connection
        self._client = connection.client
        self._id = run.info.run_id
        self._artifact_uri = run.info.artifact_uri
        self._status = run.info.status
        self._end_time = run.info.end_time
        self._param_keys = set(run.data.params)
        self._metrics = dict(run.data.metrics)
        self._tags = dict(run.data.tags)
        self._has_data = bool(run.inputs and run.inputs.dataset_inputs)
        self._last_steps: dict[str, int] = {}

    @classmethod
    def open(cls, connection: Connection, content: RunContent, is_new: bool) -> "MlflowRun":
        """The MLflow run that the folder had before, or else a new one. `is_new` saves looking for it."""
        run = None if is_new else connection.find_run(content.id)
        if run is None:
            run = connection.create_run(content.name, content.identity_tags, content.start_time)
        return cls(connection, run)

    def update(self, content: RunContent) -> None:
        """The status goes last, so that a run which MLflow shows as ended is complete there."""
        if not content.has_ended and self._status != content.status:
            self._client.update_run(self._id, content.status)
        self._log_params(content.params)
        self._log_data(content.data)
        self._log_curves(content.curves)
        self._log_outcome(content)
        if content.has_ended:
            self.log_metrics(content.metrics)
            self.log_artifacts(content.folder)
            end_time = self._end_time if self._status == content.status else content.end_time
            self._client.set_terminated(self._id, content.status, end_time)
        self._status = content.status

    def log_metrics(self, metrics: dict[str, float]) -> None:
        changed = {key: value for key, value in metrics.items() if self._metrics.get(key) != value}
        self._log_points([Point(key, value, step=0) for key, value in changed.items()])
        self._metrics.update(changed)

    def set_tags(self, tags: dict[str, str]) -> None:
        from mlflow.entities import RunTag

        changed = [RunTag(key, text) for key, text in tags.items() if self._tags.get(key) != text]
        if changed:
            self._client.log_batch(self._id, tags=changed, synchronous=True)
            self._tags.update(tags)

    def log_artifacts(self, folder: Path, but_for: Collection[str] = ()) -> None:
        send_artifacts(self._connection, self._id, self._artifact_uri, folder, but_for)

    def _log_params(self, params: dict[str, str]) -> None:
        """MLflow refuses to change a param, so one that it has is left as it is."""
        from mlflow.entities import Param

        missing = [Param(key, value) for key, value in params.items() if key not in self._param_keys]
        if missing:
            self._client.log_batch(self._id, params=missing, synchronous=True)
            self._param_keys.update(params)

    def _log_data(self, data: DataInput | None) -> None:
        from mlflow.entities import Dataset, DatasetInput, InputTag

        if data is not None and not self._has_data:
            used_for = InputTag("mlflow.data.context", "training")
            self._client.log_inputs(self._id, [DatasetInput(Dataset(*data), [used_for])])
            self._has_data = True

    def _log_curves(self, curves: list[Point]) -> None:
        for key in {point.key for point in curves} - self._last_steps.keys():
            self._last_steps[key] = self._fetch_last_step(key) if key in self._metrics else -1
        missing = [point for point in curves if point.step > self._last_steps[point.key]]
        self._log_points(missing)
        for point in missing:
            self._last_steps[point.key] = point.step

    def _log_points(self, points: list[Point]) -> None:
        from mlflow.entities import Metric

        now = int(time.time() * 1000)
        metrics = [Metric(point.key, point.value, point.milliseconds or now, point.step) for point in points]
        if metrics:
            self._client.log_batch(self._id, metrics=metrics, synchronous=True)

    def _log_outcome(self, content: RunContent) -> None:
        tags = dict(content.outcome_tags)
        # The description is written once, at the end, since the user may edit it.
        if content.has_ended and content.description and DESCRIPTION_TAG not in self._tags:
            tags[DESCRIPTION_TAG] = content.description
        self.set_tags(tags)

    def _fetch_last_step(self, key: str) -> int:
        return max(point.step for point in self._client.get_metric_history(self._id, key))
