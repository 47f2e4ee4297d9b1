"""MLflow's system metrics, such as the use of CPU, memory and GPU, for those who set its variable for them.

They are measured by MLflow's monitors in the process that trains, which may be on another machine than the one that
logs. So they go to system.csv in the run's folder, and from there to MLflow.
"""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from typing import Any

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.stores.settings import using_mlflow

SWITCH = "MLFLOW_ENABLE_SYSTEM_METRICS_LOGGING"
DEFAULT_SECONDS = 10.0


@contextlib.contextmanager
def recording_system_metrics(run: RunFolder) -> Iterator[None]:
    if not is_switched_on():
        yield
        return
    with using_mlflow():
        recorder = _Recorder(run)
    recorder.start()
    try:
        yield
    finally:
        recorder.stopping.set()
        recorder.join()


def is_switched_on() -> bool:
    """As MLflow reads it. Asking MLflow would make every worker import it."""
    return os.environ.get(SWITCH, "").lower() in ("true", "1")


def sampling() -> tuple[float, int]:
    """The seconds between two samples, and how many samples make a row."""
    with using_mlflow():
        from mlflow import environment_variables

    seconds_variable = environment_variables.MLFLOW_SYSTEM_METRICS_SAMPLING_INTERVAL
    samples_variable = environment_variables.MLFLOW_SYSTEM_METRICS_SAMPLES_BEFORE_LOGGING
    with contextlib.suppress(ValueError):
        seconds = seconds_variable.get() or DEFAULT_SECONDS
        num_samples = samples_variable.get() or 1
        if 0 < seconds < threading.TIMEOUT_MAX and num_samples > 0:
            return seconds, num_samples
    raise InputError(f"{seconds_variable} must be a number above 0, and {samples_variable} a whole one.")


class _Recorder(threading.Thread):
    """Adds a row to system.csv after each round of samples, and a last one when it is stopped."""

    def __init__(self, run: RunFolder) -> None:
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self._path = run.path / "system.csv"
        earlier = run.table("system")
        self._rows: list[dict[str, float]] = [] if earlier is None else earlier.to_dict("records")
        self._seconds, self._num_samples = sampling()
        node = os.environ.get("MLFLOW_SYSTEM_METRICS_NODE_ID")
        self._prefix = f"{node}/" if node else ""
        self._monitors = _monitors()

    def run(self) -> None:
        self._measure(num_samples=1, seconds=0)  # The use of the CPU counts from the sample before.
        while not self.stopping.is_set():
            self._rows.append(self._measure(self._num_samples, self._seconds))
            with contextlib.suppress(OSError):  # The run itself will say that the disk is full.
                write_csv(self._path, pd.DataFrame(self._rows))

    def _measure(self, num_samples: int, seconds: float) -> dict[str, float]:
        for _ in range(num_samples):
            is_stopping = self.stopping.wait(seconds)
            for monitor in self._monitors:
                monitor.collect_metrics()
            if is_stopping:
                break
        row = {"time": round(time.time(), 3)}
        for monitor in self._monitors:
            row.update({self._prefix + name: value for name, value in monitor.aggregate_metrics().items()})
            monitor.clear_metrics()
        return row


def _monitors() -> list[Any]:
    from mlflow.system_metrics.metrics.cpu_monitor import CPUMonitor
    from mlflow.system_metrics.metrics.disk_monitor import DiskMonitor
    from mlflow.system_metrics.metrics.gpu_monitor import GPUMonitor
    from mlflow.system_metrics.metrics.network_monitor import NetworkMonitor
    from mlflow.system_metrics.metrics.rocm_monitor import ROCMMonitor

    monitors = [CPUMonitor(), DiskMonitor(), NetworkMonitor()]
    for of_gpus in (GPUMonitor, ROCMMonitor):
        with contextlib.suppress(ImportError, RuntimeError):  # There is no such GPU, or no package to read it with.
            monitors.append(of_gpus())
    return monitors
