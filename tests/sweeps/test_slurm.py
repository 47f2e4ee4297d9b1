"""The Slurm launcher, against shell scripts that stand in for Slurm. scripts/check-slurm tries it on the real one."""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from helpers import TINY, mlflow_runs, result_of

from gnnrun.store.folders import RunFolder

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
# It runs one job, and again for as long as that asks for it.
REQUEUEING_SBATCH = """
cp "$1" submitted.sh
touch queued requeued
(
  export SLURM_JOB_ID=7 SLURM_RESTART_COUNT=0
  while rm requeued 2>/dev/null; do
    bash submitted.sh
    SLURM_RESTART_COUNT=$((SLURM_RESTART_COUNT + 1))
  done
  rm queued
) >job.log 2>&1 &
echo "Submitted batch job 7"
"""
SCONTROL = """
case $1$2 in
  requeue*) touch requeued ;;
  showconfig) echo "MaxArraySize            = 2" ;;
  showjob) cat job-state ;;
esac
"""
# In the first life of a job, it sends its own process a signal during the third step, and may then hang.
SIGNALLING_MODEL = """
import os, signal, time
from gnnrun.models.encoders.convolution.gcn import GCN

class Signalling(GCN):
    steps = 0

    def forward(self, *arguments, **options):
        self.steps += self.training
        if self.steps == 3 and self.training and os.environ.get("SLURM_RESTART_COUNT") == "0":
            os.kill(os.getpid(), signal.Signals[os.environ["SIGNAL"]])
            time.sleep(float(os.environ.get("HANG", 0)))
        return super().forward(*arguments, **options)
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
    install(sbatch=SBATCH, srun=SRUN, squeue=SQUEUE, scontrol=SCONTROL, scancel='echo "$@" >cancelled')
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr("gnnrun.sweeps.launchers.slurm.submitting.POLL_SECONDS", 0.2)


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
    def interrupt(name):
        raise KeyboardInterrupt

    install(sbatch="echo 'Submitted batch job 7'")
    monkeypatch.setattr("gnnrun.sweeps.launchers.slurm.queue.has_jobs", interrupt)
    gnnrun(SWEEP, status=130)
    assert Path("cancelled").read_text().startswith("--name gnnrun-")


def test_a_sweep_past_the_size_of_an_array_is_several_in_a_row(gnnrun, slurm):
    install(sbatch='cat "$1" >>submitted.sh; echo "Submitted batch job $(grep -c job-name submitted.sh)"')
    gnnrun(SWEEP.replace("seed=0,1", "seed=0,1,2,3,4"), status=1)
    scripts = Path("submitted.sh").read_text()
    assert re.findall("--array=(.*)", scripts) == ["0-1%2", "0-1%2"]
    assert re.findall("--dependency=(.*)", scripts) == ["afterany:1", "afterany:2"]

    Path("submitted.sh").unlink()
    own = "+hydra.launcher.additional_parameters.dependency=afterok:55"
    gnnrun(f"{SWEEP.replace('seed=0,1', 'seed=0,1,2')} {own}", status=1)
    assert re.findall("--dependency=(.*)", Path("submitted.sh").read_text()) == ["afterok:55", "afterok:55,afterany:1"]


def test_the_warning_comes_within_the_time_limit(gnnrun, slurm):
    install(sbatch='cp "$1" submitted.sh; echo "Submitted batch job 7"')
    done = gnnrun(f"{SWEEP} hydra.launcher.timeout_min=1", status=1)
    assert "--signal=USR2@30" in Path("submitted.sh").read_text()
    assert "the same hydra/launcher options" in done.err
    too_early = gnnrun(f"{SWEEP} hydra.launcher.timeout_min=1 hydra.launcher.signal_delay_s=60", status=2)
    assert "shorter than the time limit" in too_early.err
    assert "hydra.launcher.nodes" in gnnrun(f"{SWEEP} hydra.launcher.nodes=0", status=2).err


@pytest.mark.parametrize("command", ["", "tune lr=0.01,0.1"])
def test_the_login_node_needs_no_gpu_and_no_room_to_train(gnnrun, slurm, monkeypatch, command):
    install(sbatch="touch submitted; echo 'Submitted batch job 7'")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    monkeypatch.setattr("gnnrun.runs.memory.ROWS_PER_LAYER", 1e12)
    assert "of memory" in gnnrun(f"{command} {TINY}", status=2).err
    gnnrun(f"{command} {TINY} device=cuda hydra/launcher=submitit_slurm", status=1)
    assert Path("submitted").exists()
    assert "device=auto chose" not in gnnrun(f"check {TINY} hydra/launcher=submitit_slurm").out
    assert "of memory" in gnnrun(f"{TINY} layers=256 hidden=16384 hydra/launcher=submitit_slurm", status=2).err


@pytest.fixture
def stopped_by(slurm, monkeypatch):
    def line(signal, job_state="JobState=RUNNING PreemptTime=None"):
        install(sbatch=REQUEUEING_SBATCH)
        Path("job-state").write_text(job_state)
        monkeypatch.setenv("SIGNAL", signal)
        Path("own").mkdir()
        Path("own/signalling.py").write_text(SIGNALLING_MODEL)
        return f"{TINY} epochs=6 --config-dir own model._target_=signalling.Signalling"

    return line


@pytest.mark.parametrize(
    ("signal", "job_state"),
    [("SIGUSR2", "JobState=RUNNING PreemptTime=None"), ("SIGTERM", "JobState=RUNNING PreemptTime=2026-01-01T10:00:00")],
    ids=["out of time", "pre-empted"],
)
def test_a_job_that_is_stopped_too_soon_saves_and_goes_on(gnnrun, stopped_by, signal, job_state):
    line = stopped_by(signal, job_state)
    requeued = gnnrun(f"{line} hydra/launcher=submitit_slurm")
    log = Path("job.log").read_text()
    assert log.count("It asks to go back in the queue.") == 1
    assert "Traceback" not in log
    undisturbed = gnnrun(line)
    assert requeued.run != undisturbed.run
    pd.testing.assert_frame_equal(*(pd.read_csv(done.run / "history.csv") for done in (requeued, undisturbed)))


@pytest.mark.parametrize(
    ("signal", "job_state", "option", "said"),
    [
        ("SIGTERM", "JobState=COMPLETING PreemptTime=None", "", "Slurm has stopped this job."),
        ("SIGUSR2", "", "hydra.launcher.max_num_timeout=0", "more often than hydra.launcher.max_num_timeout"),
    ],
    ids=["cancelled", "no timeouts left"],
)
def test_a_job_that_may_not_go_on_saves_its_epoch_for_resume(gnnrun, stopped_by, signal, job_state, option, said):
    line = f"{stopped_by(signal, job_state)} hydra/launcher=submitit_slurm hydra.launcher.timeout_min=5 {option}"
    run = gnnrun(line, status=1).run
    assert said in Path("job.log").read_text()
    assert "Traceback" not in Path("job.log").read_text()
    assert result_of(run)["status"] == "interrupted"
    assert RunFolder(run).load("checkpoint")["history"]["epoch"] == [1, 2, 3]


def test_a_job_that_reaches_no_checkpoint_in_its_time_is_not_tried_again(gnnrun, stopped_by, monkeypatch):
    monkeypatch.setenv("HANG", "100")
    line = f"{stopped_by('SIGUSR2')} hydra/launcher=submitit_slurm hydra.launcher.signal_delay_s=2"
    assert result_of(gnnrun(line, status=1).run)["status"] == "interrupted"
    assert "Raise hydra.launcher.timeout_min." in Path("job.log").read_text()
