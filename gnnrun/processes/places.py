"""Whether torchrun or Slurm has started this process as one of several. Nothing slow is imported."""

import os
import subprocess
from dataclasses import dataclass

from gnnrun.errors import InputError

VARIABLES = {
    "torchrun": ("RANK", "WORLD_SIZE", "GROUP_RANK", "LOCAL_RANK"),
    "Slurm": ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NODEID", "SLURM_LOCALID"),
}
FIRST_PORT = 20_000
NUM_PORTS = 12_000
"""Below those that Linux hands out by itself."""


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where a process stands in its team. Rank 0 leads: it alone prints and writes."""

    rank: int
    size: int
    machine: int = 0
    local_rank: int
    """Its number on its own machine."""
    starter: str = "gnnrun"
    """What started the processes, for messages."""


def place_from_outside() -> Place | None:
    """None for a process that is alone. One that a batch script starts without `srun` is, whatever its job asks for."""
    variables = os.environ
    if "TORCHELASTIC_RUN_ID" in variables:
        starter = "torchrun"
    elif "SLURM_STEP_NUM_TASKS" in variables and "SLURM_PROCID" in variables:
        starter = "Slurm"
    else:
        return None
    rank, size, machine, local_rank = (int(variables[name]) for name in VARIABLES[starter])
    return Place(rank=rank, size=size, machine=machine, local_rank=local_rank, starter=starter) if size > 1 else None


def meeting_point() -> tuple[str, int]:
    """The host and the port of the team's store. torchrun names them, and under Slurm they follow from the job."""
    variables = os.environ
    host = variables.get("MASTER_ADDR") or _first_host_of_the_step()
    if variables.get("MASTER_PORT"):
        return host, int(variables["MASTER_PORT"])
    step = 100 * int(variables["SLURM_JOB_ID"]) + int(variables["SLURM_STEP_ID"])
    return host, FIRST_PORT + step % NUM_PORTS


def _first_host_of_the_step() -> str:
    if os.environ.get("SLURM_STEP_NUM_NODES") == "1":
        return "127.0.0.1"
    command = ["scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[0]
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError("scontrol could not name the job's first node. Set MASTER_ADDR to its address.") from error
