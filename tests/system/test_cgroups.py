"""The memory that control groups leave. They are imitated by folders."""

from pathlib import Path

import pytest

from gnnrun.system.cgroups import room_in_cgroups


def write(folder, files):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        Path(folder, name).write_text(str(content))


def process_in(membership, *, folder, top_group, file_system):
    """A process's folder, with the two files that say where its group is."""
    escaped = str(Path(folder).resolve()).replace(" ", "\\040")
    mounts = f"22 1 8:1 / / rw - ext4 /dev/sda1 rw\n36 27 0:32 {top_group} {escaped} rw shared:9 - {file_system}\n"
    write("proc", {"cgroup": f"{membership}\n", "mountinfo": mounts})
    return Path("proc").resolve()


def test_the_tightest_group_above_the_process_counts_and_its_page_cache_is_free():
    process = process_in("0::/job/step/task", folder="the groups", top_group="/", file_system="cgroup2 cgroup2 rw")
    statistics = "anon 200\nfile 700\nshmem 100\nactive_file 250\ninactive_file 350\n"
    write("the groups/job", {"memory.max": 1000, "memory.current": 900, "memory.stat": statistics})
    write("the groups/job/step", {"memory.max": 5000, "memory.current": 100, "memory.stat": ""})
    write("the groups/job/step/task", {"memory.max": "max", "memory.current": 100})
    assert room_in_cgroups(process) == 1000 - 900 + 250 + 350


@pytest.mark.parametrize("top_group", ["/docker/abc", "/elsewhere"])
def test_a_container_sees_its_own_group_of_version_1_at_the_mount_point(top_group):
    membership = "5:cpu:/\n4:memory:/docker/abc"
    process = process_in(membership, folder="memory", top_group=top_group, file_system="cgroup cgroup rw,memory")
    statistics = "inactive_file 1\ntotal_inactive_file 300\n"
    write("memory", {"memory.limit_in_bytes": 1000, "memory.usage_in_bytes": 900, "memory.stat": statistics})
    assert room_in_cgroups(process) == 1000 - 900 + 300

    write("memory", {"memory.limit_in_bytes": 9223372036854771712})
    assert room_in_cgroups(process) is None


def test_without_control_groups_there_is_no_limit():
    assert room_in_cgroups(Path("nothing").resolve()) is None
