"""Teams as users start them, and as they break."""

import errno
import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
from helpers import TINY, mlflow_runs, result_of, spawn, wait_for

SAMPLED = f"{TINY} trainer=sampled trainer.batch_size=32"
OWN_TASK = f"--config-dir mine {SAMPLED} task=own trainer.processes=2"


def write_task(before_validating):
    Path("mine/task").mkdir(parents=True)
    Path("mine/task/own.yaml").write_text("_target_: own.Own\n")
    Path("mine/own.py").write_text(
        "import os, time\n"
        "from gnnrun.tasks.node import NodeTask\n\n\n"
        "class Own(NodeTask):\n"
        "    def validate(self, encoder):\n"
        f"        {before_validating}\n"
        "        return super().validate(encoder)\n"
    )


def only_run(folder="outputs"):
    (run,) = Path(folder, "runs").iterdir()
    return run


def follower_of(leader):
    (follower,) = [child for child in psutil.Process(leader.pid).children() if "gnnrun.runs.team" in child.cmdline()]
    return follower


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def listening_addresses(pid):
    return {found.laddr.ip for found in psutil.Process(pid).net_connections() if found.status == psutil.CONN_LISTEN}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def test_whichever_process_is_killed_all_end_and_resume_gives_the_uninterrupted_run(gnnrun):
    write_task("time.sleep(float(os.environ.get('PAUSE', 0)))")
    slowly = os.environ | {"PAUSE": "1"}
    line = f"{OWN_TASK} epochs=30"
    leader = spawn(line, env=slowly)
    wait_for(lambda: list(Path().glob("outputs/runs/*/checkpoint.pt")))
    follower = follower_of(leader)
    assert listening_addresses(leader.pid) == listening_addresses(follower.pid) == {"127.0.0.1"}
    follower.kill()
    said = leader.communicate(timeout=60)[0]
    assert leader.returncode == 1
    assert "Process 1 of 2 was killed" in " ".join(said.split())
    assert "Traceback" not in said

    checkpoint = only_run() / "checkpoint.pt"
    saved_at = checkpoint.stat().st_mtime
    leader = spawn("resume --trust", env=slowly)
    wait_for(lambda: checkpoint.stat().st_mtime > saved_at)
    follower = follower_of(leader)
    leader.kill()
    assert "Process 0 of 2 was killed" in leader.communicate(timeout=60)[0]
    wait_for(lambda: has_ended(follower), 10)

    gnnrun("resume --trust")
    gnnrun(f"{line} output_dir=whole")
    assert (only_run() / "history.csv").read_text() == (only_run("whole") / "history.csv").read_text()


def test_a_team_shares_the_products_of_a_large_graph(gnnrun):
    """The task's module makes a small graph count as large, in each process that imports it."""
    write_task("assert self.graph.is_large")
    with Path("mine/own.py").open("a") as module:
        module.write("\n\nfrom gnnrun.data import large\nlarge.MOST_USUAL_EDGES = 10\nlarge.CELLS_IN_A_STRETCH = 97\n")
    exact = "epochs=3 dropout=0 trainer.fanout=100"
    team = spawn(f"{OWN_TASK} {exact} output_dir=team")
    alone = gnnrun(f"{SAMPLED} {exact}").run
    said = team.communicate(timeout=120)[0]
    assert team.returncode == 0, said
    curves = [pd.read_csv(run / "history.csv") for run in (only_run("team"), alone)]
    pd.testing.assert_frame_equal(*curves, rtol=1e-4)


def test_torchrun_starts_the_same_command_and_only_the_first_rank_prints_and_writes():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    done = subprocess.run(
        [*torchrun, "-m", "gnnrun", *SAMPLED.split(), "epochs=2", "seed=0,1"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("[2/2]") == 1
    assert "Warning" not in done.stderr
    runs = list(Path("outputs/runs").iterdir())
    assert [result_of(run)["config"]["trainer"]["processes"] for run in runs] == [2, 2]
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"] * 2


def as_srun_would(*lines, machines=(0, 1)):
    """The variables of one job step, with a task for each line."""
    step = {"SLURM_STEP_NUM_TASKS": str(len(lines)), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    tasks = []
    for rank, (line, machine) in enumerate(zip(lines, machines, strict=True)):
        place = {"SLURM_PROCID": rank, "SLURM_NODEID": machine, "SLURM_LOCALID": machines[:rank].count(machine)}
        folder = Path(f"machine{machine}")
        folder.mkdir(exist_ok=True)
        tasks.append(
            spawn(line, cwd=folder, env=os.environ | step | {name: str(value) for name, value in place.items()})
        )
    return [(task.communicate(timeout=120)[0], task.returncode) for task in tasks]


def test_slurms_tasks_may_be_dealt_to_machines_in_turn():
    line = f"{SAMPLED} epochs=2"
    first, *others = as_srun_would(line, line, line, machines=(0, 1, 0))
    assert first[1] == 0, first[0]
    assert others == [("", 0)] * 2
    assert result_of(only_run("machine0/outputs"))["status"] == "finished"
    assert not list(Path("machine1").iterdir())


def test_tasks_with_different_commands_are_refused():
    first, second = as_srun_would(f"{SAMPLED} seed=0", f"{SAMPLED} seed=1")
    assert "different commands" in first[0]
    assert (first[1], second) == (2, ("", 0))


def test_an_error_in_another_process_is_told_by_the_first(gnnrun):
    write_task("assert self.team.rank == 0, 'not here'")
    failed = gnnrun(OWN_TASK, status=1)
    assert failed.result["error"] == "Process 1 of 2 failed: AssertionError: not here"


def test_a_full_folder_for_temporary_files_is_named(gnnrun, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("gnnrun.runs.team.member.write_mapped", fail)
    assert "Set TMPDIR" in gnnrun(f"{TINY} trainer=sampled trainer.processes=2", status=1).err
