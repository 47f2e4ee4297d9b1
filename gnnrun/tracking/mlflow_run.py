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
            run = connection.create_run(
                content.name, content.identity_tags | _outcome_tags(content), content.start_time
            )
        return cls(connection, run)

    def update(self, content: RunContent) -> None:
        """The status goes last, so that a run which MLflow shows as ended is complete there."""
        if not content.has_ended and self._status != content.status:
            self._client.update_run(self._id, content.status)
        self._log_data(content.data)
        tags = _outcome_tags(content)
        if DESCRIPTION_TAG in self._tags:  # It is written once, since the user may edit it.
            tags.pop(DESCRIPTION_TAG, None)
        self._log(params=content.params, curves=content.curves, metrics=content.metrics, tags=tags)
        if content.has_ended:
            self.log_artifacts(content.folder)
            end_time = self._end_time if self._status == content.status else content.end_time
            self._client.set_terminated(self._id, content.status, end_time)
        self._status = content.status

    def log_metrics(self, metrics: dict[str, float]) -> None:
        self._log(params={}, curves=[], metrics=metrics, tags={})

    def set_tags(self, tags: dict[str, str]) -> None:
        self._log(params={}, curves=[], metrics={}, tags=tags)

    def log_artifacts(self, folder: Path, but_for: Collection[str] = ()) -> None:
        send_artifacts(self._connection, self._id, self._artifact_uri, folder, but_for)

    def _log(
        self, params: dict[str, str], curves: list[Point], metrics: dict[str, float], tags: dict[str, str]
    ) -> None:
        """All that MLflow lacks of these goes in one call, since each waits for a disk or a server.

        MLflow refuses to change a param, so one that it has is left as it is.
        """
        from mlflow.entities import Metric, Param, RunTag

        now = int(time.time() * 1000)
        new_points = self._missing(curves)
        finals = [Point(key, value, step=0) for key, value in metrics.items() if self._metrics.get(key) != value]
        new_metrics = [Metric(key, value, measured or now, step) for key, value, step, measured in new_points + finals]
        new_params = [Param(key, value) for key, value in params.items() if key not in self._param_keys]
        new_tags = [RunTag(key, text) for key, text in tags.items() if self._tags.get(key) != text]
        if new_metrics or new_params or new_tags:
            self._client.log_batch(self._id, new_metrics, new_params, new_tags, synchronous=True)
        self._last_steps.update((point.key, point.step) for point in new_points)
        self._metrics.update(metrics)
        self._param_keys.update(params)
        self._tags.update(tags)

    def _log_data(self, data: DataInput | None) -> None:
        from mlflow.entities import Dataset, DatasetInput, InputTag

        if data is not None and not self._has_data:
            used_for = InputTag("mlflow.data.context", "training")
            self._client.log_inputs(self._id, [DatasetInput(Dataset(*data), [used_for])])
            self._has_data = True

    def _missing(self, curves: list[Point]) -> list[Point]:
        for key in {point.key for point in curves} - self._last_steps.keys():
            self._last_steps[key] = self._fetch_last_step(key) if key in self._metrics else -1
        return [point for point in curves if point.step > self._last_steps[point.key]]

    def _fetch_last_step(self, key: str) -> int:
        return max(point.step for point in self._client.get_metric_history(self._id, key))


def _outcome_tags(content: RunContent) -> dict[str, str]:
    """The description waits until the run has ended."""
    tags = dict(content.outcome_tags)
    if content.has_ended and content.description:
        tags[DESCRIPTION_TAG] = content.description
    return tags
