"""What gnnrun asks of Slurm itself, because submitit does not tell."""

import re
import subprocess

USUAL_ARRAY_SIZE = 1001


def largest_array() -> int:
    """How many jobs one array may have."""
    found = re.search(r"^MaxArraySize\s*=\s*(\d+)", _answer("scontrol", "show", "config") or "", re.MULTILINE)
    return USUAL_ARRAY_SIZE if found is None else max(1, int(found[1]))


def has_jobs(name: str) -> bool:
    listed = _answer("squeue", "--noheader", "--name", name)
    # A busy controller may fail to answer, which is no sign that the jobs are gone.
    return listed is None or bool(listed.strip())


def is_in_grace_time(job: str) -> bool:
    """Whether a job has been pre-empted but still runs. If it ended now, Slurm might take it for completed."""
    described = _answer("scontrol", "show", "job", job) or ""
    return "JobState=RUNNING" in described and re.search(r"\bPreemptTime=\d", described) is not None


def cancel(name: str) -> None:
    _answer("scancel", "--name", name)


def _answer(*command: str) -> str | None:
    """None if the command fails."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else None
