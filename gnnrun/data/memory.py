"""Refusing work that cannot fit, before it is tried."""

import psutil

from gnnrun.errors import InputError


def free_memory() -> int:
    return int(psutil.virtual_memory().available)


def require_memory(needed: float, what: str, fix: str, free: int | None = None) -> None:
    free = free_memory() if free is None else free
    if needed > free:
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {fix}"
        )
