"""Commands in fresh processes, of today's gnnrun and of its first release."""

import compileall
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import zlib
from functools import cache
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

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
# Runs each line that it is sent, and answers with its status and its seconds. It ends with its input.
WARM = """
import os, sys, tempfile, time
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
from gnnrun.cli.main import main
for line in sys.stdin:
    os.environ["GNNRUN_CACHE"] = tempfile.mkdtemp(dir=".")  # An empty one, so that the files are parsed.
    on_clock, of_processor = time.perf_counter(), time.process_time()
    status = main(line.split())
    print(status, time.perf_counter() - on_clock, time.process_time() - of_processor, file=answers, flush=True)
"""
_warm_processes: dict[Path, subprocess.Popen] = {}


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

    def saved_run(self, line: str) -> Path:
        """The folder of a run, which is trained only the first time."""
        outputs = Path(f"{self.outputs}_{zlib.crc32(line.encode())}")
        if not outputs.exists():
            self.command(f"{line} output_dir={outputs}")
        (run,) = outputs.glob("runs/*")
        return run

    def seconds_per_epoch(self, line: str) -> float:
        """As the run records it, which is on the clock even on a busy machine."""
        self.train(line)
        (result,) = self.outputs.glob("runs/*/result.json")
        metrics = json.loads(result.read_text())["metrics"]
        return metrics["train_seconds"] / metrics["epochs_run"]

    def seconds_when_warm(self, line: str) -> float:
        """Of a command in a process that stays, and so has its imports behind it."""
        log = Path(f"{self.outputs}.log")
        if log not in _warm_processes:
            with log.open("w") as file:
                _warm_processes[log] = self.start("-c", WARM, stdin=PIPE, stdout=PIPE, stderr=file)
        process = _warm_processes[log]
        print(line, file=process.stdin, flush=True)
        answer = process.stdout.readline().split()
        if answer[:1] != ["0"]:
            raise RuntimeError(f"`{line}` failed:\n{log.read_text()[-500:]}")
        return float(answer[2 if self.settings.is_busy else 1])

    def python(self, *arguments: object, expected_status: int = 0) -> Measured:
        process = self.start("-c", GO_BETWEEN, sys.executable, *arguments, stdout=PIPE, stderr=PIPE)
        output, errors = process.communicate()
        printed, _, last_line = output.rstrip().rpartition("\n")
        status, on_clock, of_processor, peak = map(float, last_line.split())
        if status != expected_status:
            raise RuntimeError(f"{arguments} failed:\n{errors[-2000:]}")
        seconds = of_processor if self.settings.is_busy else on_clock
        return Measured(seconds, peak * BYTES_PER_UNIT_OF_PEAK / 1e9, printed)

    def start(self, *arguments: object, **streams: Any) -> subprocess.Popen:
        """A Python that imports this gnnrun."""
        environment = self.settings.environment | {"PYTHONPATH": str(_release() if self.is_release else REPOSITORY)}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"  # For `uvicorn`.
        if self.settings.is_busy:
            environment["OMP_NUM_THREADS"] = "1"
        return subprocess.Popen([sys.executable, *map(str, arguments)], env=environment, text=True, **streams)


def both_programs(settings: Settings) -> tuple[Program, Program]:
    return Program(settings), Program(settings, is_release=True)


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
