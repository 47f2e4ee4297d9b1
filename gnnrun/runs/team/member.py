"""How each process of a team gets the experiment. The data is read once on each machine, and held there once."""

import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from gnnrun.errors import InputError, TrainingError
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.models.shortcuts import has_only_known_classes
from gnnrun.processes.mapping import read_mapped, write_mapped
from gnnrun.processes.team import Team
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.fingerprints import fingerprint_in
from gnnrun.store.config import Config
from gnnrun.store.user_code.code import UserCode
from gnnrun.system.failures import is_disk_full
from gnnrun.system.phases import phase


class Brief(NamedTuple):
    """What the leader tells the others of a fit."""

    config: Config
    code: UserCode
    worker: int
    fingerprint: str
    first_fit: PreprocessorState | None
    """If this one is a refit."""


@phase("handing the data to the other processes")
def shared_with(
    team: Team, experiment: Experiment, assembler: Assembler, first_fit: PreprocessorState | None = None
) -> Experiment:
    """For the leader, before any training. It goes on with the result, and lets go of `experiment`."""
    if team.size == 1:
        return experiment
    brief = Brief(experiment.config, assembler.code, assembler.worker, fingerprint_in(experiment), first_fit)
    return team.all_call(Member(team, assembler, experiment).prepare, brief)


class Member:
    """Only the leader has an assembler and an experiment to begin with."""

    def __init__(self, team: Team, assembler: Assembler | None = None, experiment: Experiment | None = None) -> None:
        self._team = team
        self._assembler = assembler
        self._leaders_own = experiment

    def prepare(self, brief: Brief) -> Experiment:
        place = self._team.place
        assembler = self._assembler_for(brief)
        experiment = self._leaders_own
        if experiment is None and place.local_rank == 0:
            experiment = _assemble(brief, assembler)
        has_company = self._team.gathered(place.machine).count(place.machine) > 1

        with contextlib.ExitStack() as clean_up:
            folder = None
            if experiment is not None and has_company:
                folder = Path(clean_up.enter_context(tempfile.TemporaryDirectory(prefix="gnnrun-")))
                _write_for_others((assembler.last, _to_hand_on(experiment)), folder)
            folders = {machine: path for machine, path in self._team.gathered((place.machine, folder)) if path}
            if has_company:
                assembler.last, mapped = read_mapped(folders[place.machine])
                experiment = experiment if mapped is None else replace(mapped, code=assembler.code)
            self._team.gathered(None)  # The folder must stay until all have opened it.

        if experiment is None:
            experiment = _assemble(brief, assembler)
        experiment.use_threads()
        return experiment

    def _assembler_for(self, brief: Brief) -> Assembler:
        """Another process keeps its own from run to run, and with it the data."""
        if self._team.rank:
            last = None if self._assembler is None else self._assembler.last
            self._assembler = Assembler(brief.worker, last, brief.code, self._team.place.local_rank)
            brief.code.activate()
        assert self._assembler is not None
        return self._assembler


def _assemble(brief: Brief, assembler: Assembler) -> Experiment:
    experiment = assembler.assemble(brief.config, on_all_labels=brief.first_fit is not None, first_fit=brief.first_fit)
    if fingerprint_in(experiment) != brief.fingerprint:
        raise InputError(
            "Its data differs from that of process 0. Give every machine the same files at the same paths."
        )
    return experiment


def _write_for_others(value: object, folder: Path) -> None:
    try:
        write_mapped(value, folder)
    except OSError as error:
        if not is_disk_full(error):
            raise
        raise TrainingError(
            f"There is no room in {folder.parent} for the copy of the data that the processes share. Set TMPDIR to a "
            "folder with more, and resume."
        ) from error


def _to_hand_on(experiment: Experiment) -> Experiment | None:
    """None where each process must make its own, from the shared record: on a GPU, or with a user's classes."""
    task = experiment.task
    if task.inputs.device.type != "cpu" or not has_only_known_classes(experiment.modules):
        return None
    if task.inputs.sampling is not None:  # One batch builds the sampler, which is as large as the edges.
        experiment.modules.eval()
        with torch.no_grad(), torch.random.fork_rng(devices=[]):
            task.loss(experiment.encoder, next(iter(task.batches(torch.default_generator))))
    return experiment
