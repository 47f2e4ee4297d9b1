"""What every process of a team does but the leader: it follows orders, prints nothing and writes nothing."""

import contextlib
import os
import sys
import time
import warnings
from pathlib import Path
from typing import NoReturn

from gnnrun.errors import InputError, TrainingError
from gnnrun.processes.team import Team, comes_from_a_collective
from gnnrun.runs.team.member import Brief, Member
from gnnrun.system.failures import OUT_OF_MEMORY, is_out_of_memory
from gnnrun.training.fit import Fit

LONGEST_ERROR = 300
SECONDS_FOR_LAST_WORDS = 2.5
"""The leader has to read them before this process's end takes the team down."""


def follow(team: Team) -> None:
    """Until the leader dismisses it. On any failure the process ends, which the others notice."""
    lifeline = team.lifeline
    assert lifeline is not None
    lifeline.when_cut(lambda: give_up(team, str(lifeline.loss)))
    try:
        with Path(os.devnull).open("w") as nowhere, contextlib.redirect_stdout(nowhere):
            warnings.simplefilter("ignore")
            _follow_orders(team)
    except Exception as error:
        if comes_from_a_collective(error):
            loss = lifeline.explain_loss()
            give_up(team, loss if lifeline.silent_ranks() else None)  # Or the leader will say it.
        lifeline.leave_word(_cause_of(error))
        time.sleep(SECONDS_FOR_LAST_WORDS)
        give_up(team, None)


def give_up(team: Team, message: str | None) -> NoReturn:
    """At once, since the main thread may be waiting for a process that will never answer. Files are written whole."""
    if message is not None and team.rank <= 1:
        print(f"error: {message}", file=sys.stderr, flush=True)
    os._exit(1)


def _follow_orders(team: Team) -> None:
    member = Member(team)
    fit = None
    for order in team.orders():
        if order.method == member.prepare.__name__:
            fit = None  # Frees the last run's graph.
            fit = _fit_for(member, team, *order.arguments)
        else:
            getattr(fit, order.method)(*order.arguments)


def _fit_for(member: Member, team: Team, brief: Brief) -> Fit:
    experiment = member.prepare(brief)
    return Fit(experiment.trainer, experiment.task, experiment.encoder, team)


def _cause_of(error: Exception) -> str:
    if isinstance(error, InputError | TrainingError):
        return str(error)
    return OUT_OF_MEMORY if is_out_of_memory(error) else f"{type(error).__name__}: {str(error)[:LONGEST_ERROR]}"
