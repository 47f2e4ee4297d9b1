"""Free memory under limits."""

import contextlib
import resource
import sys

import psutil
import pytest

from gnnrun.errors import InputError
from gnnrun.system.memory import free_memory, require_memory, shared_free_memory

needs_ulimits = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")


@contextlib.contextmanager
def room_under(limit, usage, num_bytes):
    """Sets a ulimit to `num_bytes` above what this process uses."""
    soft, hard = resource.getrlimit(limit)
    used = getattr(psutil.Process().memory_info(), usage)
    resource.setrlimit(limit, (used + num_bytes, hard))
    try:
        yield
    finally:
        resource.setrlimit(limit, (soft, hard))


@needs_ulimits
@pytest.mark.parametrize(
    ("limit", "usage", "flag"), [(resource.RLIMIT_AS, "vms", "-v"), (resource.RLIMIT_DATA, "data", "-d")]
)
def test_a_model_that_passes_a_ulimit_is_refused(gnnrun, limit, usage, flag):
    with room_under(limit, usage, 10**9):
        assert free_memory() <= 1.01e9
        message = gnnrun("dataset=sbm dataset.size=20000 hidden=2048 layers=3 epochs=1", status=2).err
    assert f"under ulimit {flag}" in " ".join(message.split())


@needs_ulimits
def test_workers_share_a_containers_limit_but_not_a_ulimit(monkeypatch):
    monkeypatch.setattr("gnnrun.system.memory.room_in_cgroups", lambda: 200_000_000)
    with room_under(resource.RLIMIT_AS, "vms", 100_000_000):
        assert free_memory() < 150_000_000
        assert shared_free_memory() == 200_000_000
    with pytest.raises(InputError, match="200 MB is free under the limit of this container or job"):
        require_memory(1e9, "This", "Use less.")


def test_a_refusal_gives_both_sizes_and_the_fix():
    require_memory(5e6, "This graph", "Lower graph.k.", free=5_000_000)
    with pytest.raises(InputError) as refusal:
        require_memory(1.5e9, "This graph", "Lower graph.k.", free=5_000_000)
    assert str(refusal.value) == "This graph needs about 1.5 GB of memory, and 5 MB is free. Lower graph.k."
