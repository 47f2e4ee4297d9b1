"""How many cores there are to work on."""

import os


def usable_cores() -> int:
    """The least of the machine's cores, this process's affinity, its cgroup's quota and `LOKY_MAX_CPU_COUNT`."""
    import joblib  # A small run on one thread never asks, and should not wait for this.

    return joblib.cpu_count()


def usable_threads() -> int:
    """For one computation: the usable cores, or fewer if `OMP_NUM_THREADS` says so, as it does in a worker."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(usable_cores(), max(1, int(asked))) if asked.isdigit() else usable_cores()
