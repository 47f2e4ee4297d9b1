"""Choosing where to compute, and saving the random state that is kept there."""

import torch

from gnnrun.errors import InputError, counted
from gnnrun.options import device_problems


def choose_device(name: str, worker: int = 0) -> torch.device:
    """The device for the `device` option. Unless one GPU is named, the workers of a sweep take the GPUs in turn.

    A device that was asked for and is missing is an error, never a quiet fall back to the CPU.
    """
    problems = device_problems(name)
    if problems:
        raise InputError(*problems)
    if name in ("auto", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", worker % torch.cuda.device_count())
    if name in ("auto", "cpu"):
        return torch.device("cpu")

    kind, _, number = name.partition(":")
    index = int(number) if number else 0
    num_present = _count_devices(kind)
    if index >= num_present:
        found = counted(num_present, f"{kind.upper()} device")
        raise InputError(f"device={name}: torch {torch.__version__} finds {found} here. Use device=cpu or device=auto.")
    return torch.device(kind, index)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{device} ({torch.cuda.get_device_name(device)})"
    return str(device)


def random_state(device: torch.device) -> dict[str, torch.Tensor]:
    """The state of each global generator that training on `device` draws from, by type of device."""
    state = {"cpu": torch.get_rng_state()}
    if device.type != "cpu":
        state[device.type] = torch.get_device_module(device).get_rng_state(device)
    return state


def restore_random_state(state: dict[str, torch.Tensor], device: torch.device) -> None:
    """A run may be resumed on another type of device, whose generator is then left as it is."""
    torch.set_rng_state(state["cpu"])
    if device.type != "cpu" and device.type in state:
        torch.get_device_module(device).set_rng_state(state[device.type], device)


def _count_devices(kind: str) -> int:
    if kind == "cuda":
        return torch.cuda.device_count()
    return 1 if torch.backends.mps.is_available() else 0
