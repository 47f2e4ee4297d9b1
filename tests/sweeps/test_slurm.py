"""The Slurm launcher, against shell scripts that stand in for Slurm. scripts/check-slurm tries it on the real one."""

import os
from pathlib import Path

import pytest
from helpers import TINY, mlflow_runs, result_of

pytest.importorskip("submitit")

SWEEP = f"{TINY} seed=0,1 epochs=2 hydra/launcher=submitit_slurm"
# It runs the first job of the array. The second is lost, as if it had been cancelled.
SBATCH = """
cp "$1" submitted.sh
touch queued
(
  export SLURM_JOB_ID=7 SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=0
  bash submitted.sh
  rm queued
) >job.log 2>&1 &
echo "Submitted batch job 7"
"""
SRUN = """
while [ "${1#-}" != "$1" ]; do
  case $1 in --output|--error) shift ;; esac
  shift
done
exec "$@"
"""
SQUEUE = "if [ -e queued ]; then echo 7; fi"


def install(**commands):
    for name, script in commands.items():
        path = Path("bin", name)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)


@pytest.fixture
def slurm(monkeypatch):
    Path("bin").mkdir()
    install(sbatch=SBATCH, srun=SRUN, squeue=SQUEUE, scancel='echo "$@" >cancelled')
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("gnnrun.sweeps.launchers.slurm.POLL_SECONDS", 0.2)


def test_jobs_are_submitted_as_an_array_and_collected(gnnrun, slurm):
    done = gnnrun(f"{SWEEP} jobs=3 hydra.launcher.partition=gpu hydra.launcher.mem_gb=2", status=1)
    script = Path("submitted.sh").read_text()
    for option in ("array=0-1%2", "partition=gpu", "mem=2GB", "time=1440", "job-name=gnnrun-"):
        assert f"#SBATCH --{option}" in script
    assert result_of(done.run)["status"] == "finished"
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"]
    assert "1 of 2 not finished" in done.out


def test_a_trial_on_a_node_reaches_mlflow_and_a_lost_one_is_left_to_resume(gnnrun, slurm):
    def trials_in_mlflow():
        client, _ = mlflow_runs()
        experiment = client.get_experiment_by_name("gnnrun").experiment_id
        return sorted(run.info.run_name for run in client.search_runs([experiment]) if "gnnrun.trial" in run.data.tags)

    line = f"tune {TINY} lr=0.01,0.1 reruns=2 epochs=2 hydra/launcher=submitit_slurm"
    assert "1 trial did not end" in gnnrun(line, status=1).err
    assert trials_in_mlflow() == ["trial 1"]
    gnnrun("resume")
    assert trials_in_mlflow() == ["trial 1", "trial 2"]


def test_a_refusal_by_slurm_is_passed_on(gnnrun, slurm):
    install(sbatch="echo 'invalid partition' >&2; exit 1")
    error = gnnrun(SWEEP, status=1).err
    assert "Slurm did not take the jobs" in error
    assert "invalid partition" in error


def test_ctrl_c_cancels_the_jobs(gnnrun, slurm, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    install(sbatch="echo 'Submitted batch job 7'")
    monkeypatch.setattr("gnnrun.sweeps.launchers.slurm.Slurm._is_queued", interrupt)
    gnnrun(SWEEP, status=130)
    assert Path("cancelled").read_text().startswith("--name gnnrun-")
