"""Choosing where to compute."""

import re

import torch

from gnnrun.errors import InputError, counted


def choose_device(name: object, worker: int = 0) -> torch.device:
    """A device that was asked for and is missing is an error, never a quiet fall back to the CPU.

    Unless one is named, workers take the GPUs in turn.
    """
    if not isinstance(name, str) or not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise InputError(f"device={name} is not a device. Choose from: auto, cpu, cuda, cuda:N, mps.")
    if name in ("auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", worker % torch.cuda.device_count())
    if name in ("auto", "cpu"):
        return torch.device("cpu")
    kind, _, number = name.partition(":")
    present = torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())
    if int(number or 0) >= present:
        raise InputError(
            f"device={name}: torch {torch.__version__} finds {counted(present, kind.upper() + ' device')} here. "
            "Use device=cpu or device=auto."
        )
    return torch.device(kind, int(number or 0))


def describe_device(device: torch.device) -> str:
    return f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)


def random_state(device: torch.device) -> dict[str, torch.Tensor]:
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def restore_random_state(state: dict[str, torch.Tensor], device: torch.device) -> None:
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)
