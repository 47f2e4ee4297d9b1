"""Commands in fresh processes: today's gnnrun, its first release, and the usual PyG script."""

import compileall
import io
import json
import shlex
import shutil
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.cases import Settings

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
RELEASE = "2e190bf"
AGAINST_RELEASE = "release 0.1.0"
BYTES_PER_UNIT_OF_PEAK = 1 if sys.platform == "darwin" else 1024
# A child's peak memory starts from its parent's, so a small process stands in between.
GO_BETWEEN = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
on_clock = time.perf_counter() - started
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, on_clock, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    """Of the largest of its processes."""
    printed: str


class Program(NamedTuple):
    """A gnnrun to time. Each has its own folder of outputs, since they store different formats."""

    settings: Settings
    is_release: bool = False

    @property
    def outputs(self) -> Path:
        return Path("released_outputs" if self.is_release else "outputs")

    def command(self, line: str, expected_status: int = 0) -> Measured:
        return self.python("-m", "gnnrun", *shlex.split(line), expected_status=expected_status)

    def train(self, line: str) -> Measured:
        """From an empty folder of outputs, so making the MLflow store is in it."""
        shutil.rmtree(self.outputs, ignore_errors=True)
        return self.command(f"{line} output_dir={self.outputs}")

    def runs(self) -> list[Path]:
        """Those of the last training."""
        return sorted(self.outputs.glob("runs/*"))

    def seconds_per_epoch(self, line: str) -> float:
        self.train(line)
        (run,) = self.runs()
        metrics = json.loads((run / "result.json").read_text())["metrics"]
        return metrics["train_seconds"] / metrics["epochs_run"]

    def python(self, *arguments: object, expected_status: int = 0) -> Measured:
        environment = self.settings.environment | {"PYTHONPATH": str(_release() if self.is_release else REPOSITORY)}
        if self.settings.is_busy:
            environment["OMP_NUM_THREADS"] = "1"
        command = [sys.executable, "-c", GO_BETWEEN, sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        printed, _, last_line = done.stdout.rstrip().rpartition("\n")
        status, on_clock, of_processor, peak = map(float, last_line.split())
        if status != expected_status:
            sys.exit(f"{arguments} failed:\n{done.stderr[-2000:]}")
        seconds = of_processor if self.settings.is_busy else on_clock
        return Measured(seconds, peak * BYTES_PER_UNIT_OF_PEAK / 1e9, printed)


def usual_script(settings: Settings, line: str) -> Measured:
    return Program(settings).python(HERE / "usual_script.py", *shlex.split(line))


@cache
def _release() -> Path:
    """A folder from which the release can be imported, laid out as its wheel is."""
    folder = Path("release").resolve()
    archive = subprocess.check_output(["git", "-C", REPOSITORY, "archive", RELEASE, "gnnrun", "conf"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    shutil.move(folder / "conf", folder / "gnnrun" / "conf")
    compileall.compile_dir(folder, quiet=1)
    return folder
