"""Free memory under limits. Control groups are imitated by folders."""

import resource
import sys
from pathlib import Path

import psutil
import pytest

from gnnrun.system.cgroups import room_in_cgroups
from gnnrun.system.memory import free_memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are Linux's")


def process_in(membership, mount_point, top, source):
    escaped = str(Path(mount_point).resolve()).replace(" ", "\\040")
    write("proc", {"cgroup": f"{membership}\n", "mountinfo": f"36 27 0:32 {top} {escaped} rw shared:9 - {source}\n"})
    return Path("proc").resolve()


def write(folder, files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_text(str(content))


def test_the_tightest_group_above_the_process_counts_and_its_page_cache_is_free():
    process = process_in("0::/job/step/task", "the groups", "/", "cgroup2 cgroup2 rw")
    statistics = "anon 200\nfile 700\nshmem 100\nactive_file 250\ninactive_file 350\n"
    write("the groups/job", {"memory.max": 1000, "memory.current": 900, "memory.stat": statistics})
    write("the groups/job/step", {"memory.max": 5000, "memory.current": 100, "memory.stat": ""})
    write("the groups/job/step/task", {"memory.max": "max", "memory.current": 100})
    assert room_in_cgroups(process) == 700


@pytest.mark.parametrize("top", ["/docker/abc", "/elsewhere"])
def test_a_container_sees_its_own_group_of_version_1_at_the_mount_point(top):
    process = process_in("5:cpu:/\n4:memory:/docker/abc", "memory", top, "cgroup cgroup rw,memory")
    statistics = "inactive_file 1\ntotal_inactive_file 300\n"
    write("memory", {"memory.limit_in_bytes": 1000, "memory.usage_in_bytes": 900, "memory.stat": statistics})
    assert room_in_cgroups(process) == 400
    write("memory", {"memory.limit_in_bytes": 9223372036854771712})
    assert room_in_cgroups(process) is None


def test_without_control_groups_there_is_no_limit():
    assert room_in_cgroups(Path("nothing").resolve()) is None


@pytest.mark.parametrize(("kind", "usage", "flag"), [("RLIMIT_AS", "vms", "-v"), ("RLIMIT_DATA", "data", "-d")])
def test_a_model_that_passes_a_ulimit_is_refused(gnnrun, kind, usage, flag):
    limit = getattr(resource, kind)
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (getattr(psutil.Process().memory_info(), usage) + 10**9, before[1]))
    try:
        assert free_memory() <= 1.01e9
        message = gnnrun("dataset=sbm dataset.size=20000 hidden=2048 layers=3 epochs=1", status=2).err
    finally:
        resource.setrlimit(limit, before)
    assert f"under ulimit {flag}" in " ".join(message.split())
