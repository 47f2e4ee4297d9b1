"""Refusing a run that several processes cannot share."""

import torch

from gnnrun.errors import InputError, counted
from gnnrun.store.config import Config
from gnnrun.tasks.task import Task
from gnnrun.training.trainer import Trainer


def require_shareable(task: Task, config: Config, trainer: Trainer) -> None:
    if trainer.num_processes == 1:
        return
    option = f"trainer.processes={trainer.num_processes}"
    if not task.can_share_steps:
        fix = "Add trainer=sampled." if task.capabilities.samples_neighbours else "Use one process."
        raise InputError(
            f"Each step of this run takes the whole graph, so its {trainer.num_processes} processes have no batch to "
            f"share out. {fix}"
        )
    if task.inputs.device.type == "cpu":
        return
    if config.device not in ("auto", "cuda"):
        raise InputError(f"{option} needs a device for each process. Use device=cuda or device=cpu.")
    num_gpus = torch.cuda.device_count()
    if num_gpus < trainer.num_processes_here:
        raise InputError(
            f"{option} needs a GPU for each process, and torch finds {counted(num_gpus, 'GPU')}. Lower it, or add "
            "device=cpu."
        )
