"""Getting the team for a run: the one that torchrun or Slurm has started, or else processes of its own."""

import _thread
import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from gnnrun.errors import InputError, TrainingError
from gnnrun.processes.joining import joined_from_outside, joined_here
from gnnrun.processes.outside import leading, outside_team
from gnnrun.processes.places import Place
from gnnrun.processes.team import ALONE, Team
from gnnrun.runs.team.following import follow, give_up
from gnnrun.store.config import Config
from gnnrun.system.interrupts import children_ignoring_interrupts, forget_interrupts


def team_for(config: Config) -> contextlib.AbstractContextManager[Team]:
    size = config.num_processes
    if size == 1:
        return contextlib.nullcontext(ALONE)
    from_outside = outside_team()
    return local_team(size) if from_outside is None else contextlib.nullcontext(from_outside)


def lead_or_follow(place: Place, command: object, work: Callable[[], int]) -> int:
    """For each process that torchrun or Slurm has started. The leader does `work`, and returns its exit status."""
    with joined_from_outside(place) as team:
        commands = team.gathered(command)
        if any(other != command for other in commands):
            if place.rank:
                return 0
            raise InputError(
                f"{place.starter} has started {place.size} processes with different commands. Give all the same one, "
                "or add trainer.processes=1 to let each work alone."
            )
        if place.rank:
            follow(team)
            return 0
        assert team.lifeline is not None
        lifeline = team.lifeline
        lifeline.when_cut(lambda: give_up(team, lifeline.loss))
        try:
            with leading(team):
                return work()
        finally:
            with contextlib.suppress(TrainingError):  # The others then end when they find this process gone.
                team.dismiss()


@contextlib.contextmanager
def local_team(size: int) -> Iterator[Team]:
    """Led by this process. Leaving ends the others."""
    followers: list[subprocess.Popen] = []

    def require_alive() -> None:
        if any(follower.poll() is not None for follower in followers):
            raise TrainingError("The other processes could not start. Run with trainer.processes=1 to see why.")

    def end_followers() -> None:
        for follower in followers:
            follower.kill()  # They hold nothing that is not the leader's too.
            follower.wait()

    with tempfile.TemporaryDirectory(prefix="gnnrun-") as folder, contextlib.ExitStack() as clean_up:
        clean_up.callback(end_followers)
        with children_ignoring_interrupts():
            for rank in range(1, size):
                command = [sys.executable, "-m", "gnnrun.runs.team", folder, str(rank), str(size)]
                followers.append(subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL))
        team = clean_up.enter_context(joined_here(Place(rank=0, size=size, local_rank=0), Path(folder), require_alive))
        clean_up.callback(end_followers)  # Before they can find the leader's connections closed.
        with _stopping_if_one_is_lost(team, end_followers):
            yield team


@contextlib.contextmanager
def _stopping_if_one_is_lost(team: Team, end_followers: Callable[[], None]) -> Iterator[None]:
    """The leader may be working alone, or waiting for one that hangs. The run then fails, and the process lives on."""
    lifeline = team.lifeline
    assert lifeline is not None
    lifeline.when_cut(end_followers)
    lifeline.when_cut(_thread.interrupt_main)
    try:
        yield
    except KeyboardInterrupt:
        if lifeline.loss is None:
            raise
        forget_interrupts()
        raise TrainingError(lifeline.loss) from None
    finally:
        lifeline.stop()
