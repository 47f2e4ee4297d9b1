"""How many cores there are to work on."""


def usable_cores() -> int:
    """The least of the machine's cores, this process's affinity, its cgroup's quota and `LOKY_MAX_CPU_COUNT`."""
    import joblib  # A small run on one thread never asks, and should not wait for this.

    return joblib.cpu_count()
