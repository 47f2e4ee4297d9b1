"""What a Slurm job asks for."""

from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationInfo, field_validator

COMMON_TO_ALL_CLUSTERS = frozenset(
    {"name", "timeout_min", "nodes", "tasks_per_node", "cpus_per_task", "gpus_per_node", "mem_gb", "stderr_to_stdout"}
)
USUAL_WARNING_SECONDS = 120


class SlurmOptions(BaseModel):
    """The options of Hydra's submitit launcher, under the names that its users know. Most are those of `sbatch`."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str | None = None
    """Put in front of the name by which gnnrun finds its jobs in the queue."""
    submitit_folder: str | None = None
    """Where the logs go, in place of the folder under `slurm` in the outputs."""
    stderr_to_stdout: bool = False
    comment: str | None = None

    account: str | None = None
    partition: str | None = None
    qos: str | None = None
    constraint: str | None = None
    exclude: str | None = None

    nodes: PositiveInt = 1
    tasks_per_node: PositiveInt = 1
    cpus_per_task: int | None = None
    cpus_per_gpu: int | None = None
    gpus_per_node: int | None = None
    gpus_per_task: int | None = None
    gres: str | None = None
    mem_gb: int | None = None
    mem_per_cpu: str | None = None
    mem_per_gpu: str | None = None

    timeout_min: PositiveInt = 24 * 60
    signal_delay_s: PositiveInt | None = None
    """How long before its time limit a job is told of it. See `seconds_of_warning`."""
    max_num_timeout: NonNegativeInt = 20
    """How often a job that runs out of time is put back in the queue."""
    array_parallelism: PositiveInt = 256
    """How many jobs run at once."""

    setup: list[str] | None = None
    """Shell commands that come before the job."""
    additional_parameters: dict[str, Any] = {}
    """Any other options of `sbatch`."""

    @field_validator("signal_delay_s")
    @classmethod
    def _require_time_before_the_warning(cls, seconds: int | None, others: ValidationInfo) -> int | None:
        if seconds is not None and "timeout_min" in others.data and seconds >= 60 * others.data["timeout_min"]:
            raise ValueError("it must be shorter than the time limit, timeout_min")
        return seconds

    @property
    def seconds_of_warning(self) -> int:
        return self.signal_delay_s or min(USUAL_WARNING_SECONDS, 60 * self.timeout_min // 2)

    def for_submitit(self) -> dict[str, Any]:
        """The arguments of `AutoExecutor.update_parameters`, which wants a prefix on those that only Slurm has."""
        values = self.model_dump(exclude={"name", "submitit_folder", "max_num_timeout"})
        values["signal_delay_s"] = self.seconds_of_warning
        return {key if key in COMMON_TO_ALL_CLUSTERS else f"slurm_{key}": value for key, value in values.items()}
