"""Making and checking the jobs that a sweep is to gain."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.job import Job
from gnnrun.store.questions import named_files
from gnnrun.store.spelling import spell
from gnnrun.sweeps.checks import Checked, check_jobs
from gnnrun.sweeps.extending.labels import swept_values
from gnnrun.sweeps.extending.missing import ABSENT, identity, require_few_jobs, values_of, wanted
from gnnrun.sweeps.extending.recomposing import Recomposer
from gnnrun.sweeps.extending.request import Extension, is_placing
from gnnrun.sweeps.extending.templates import FOLD, as_asked_for, with_folds_joined
from gnnrun.tracking.filing import file_jobs

MAY_CHANGE_FOLDS = ("dataset", "split", "task", "experiment", "variant")


class Grown(NamedTuple):
    plan: list[Planned]
    """The runs that there were, with their values of any new axis."""
    checked: list[Checked]
    """The new jobs."""


class NewJobs:
    def __init__(
        self, plan: list[Planned], output_dir: Path, request: Extension, assembler: Assembler, reporter: Reporter
    ) -> None:
        self._plan = plan
        self._request = request
        self._assembler = assembler
        self._reporter = reporter
        self._recomposer = Recomposer(request.files, assembler.code, reporter)
        self._axes = request.files.axes([planned.job.config for planned in plan], assembler.code)
        self._swept_keys = list(dict.fromkeys(key for planned in plan for key in planned.job.swept))
        self._keys = self._telling_keys()
        typed_data_dir = self._axes.get("data_dir")
        data_dir = typed_data_dir[0].value if typed_data_dir else request.files.data_dir()
        self._old = as_asked_for(plan, output_dir, data_dir, keeps_data_dir=not typed_data_dir)

    def find(self, only: RunFolder | None, are_winners: bool) -> Grown:
        """With `only`, new jobs are made from that run alone."""
        if not are_winners:
            self._old = [self._with_own_choices(job) for job in self._old]
        templates = [job for job, planned in zip(self._old, self._plan, strict=True) if only in (None, planned.run)]
        new = self._more_seeds(templates) if are_winners else self._recomposed(templates)
        new = [new[index] for index in self._unseen(new)]
        if not new:
            return Grown(self._plan, [])
        self._require_the_same_data(new)
        if any(key.startswith("mlflow.") for key in self._axes):  # Otherwise they are filed as the old ones were.
            new = file_jobs(new, self._reporter.warn)

        # The checks refuse an axis that has no effect, so they need the axes. They also make a job for each fold.
        checked = check_jobs(self._labelled(new)[len(self._old) :], self._assembler, self._reporter)
        checked = [checked[index] for index in self._unseen([item.job for item in checked])]
        require_few_jobs(len(self._plan) + len(checked))
        jobs = self._labelled([item.job for item in checked])
        plan = [
            replace(planned, job=replace(planned.job, swept=job.swept, overrides=job.overrides))
            for planned, job in zip(self._plan, jobs, strict=False)
        ]
        added = [replace(job, command=self._request.command) for job in jobs[len(plan) :]]
        return Grown(plan, [item._replace(job=job) for item, job in zip(checked, added, strict=True)])

    def _telling_keys(self) -> list[str]:
        """The typed keys that tell jobs apart. The others say where the new jobs run, or how they are filed."""
        keys = []
        for key, changes in self._axes.items():
            is_an_axis = len(changes) > 1 or key in self._swept_keys
            if is_an_axis and is_placing(key) and key != "device":
                raise InputError(f"{key} takes one value, which holds for all new jobs.")
            if is_an_axis or not is_placing(key):
                keys.append(key)
        if not keys:
            raise InputError(
                f"{next(iter(self._axes))} would hold only for new jobs, since a run keeps its options. Add some, as "
                "with 'seed=range(8)', or leave it out."
            )
        return keys

    def _with_own_choices(self, job: Job) -> Job:
        """A config does not say which file it took from a group of the user's own, so the typed ones are tried."""
        for key, value in values_of(job, self._keys).items():
            if value != ABSENT or "." in key:
                continue
            for change in self._axes[key]:
                if identity(self._recomposer.changed(job, [change])[0], []) == identity(job, []):
                    job = replace(job, overrides=(*job.overrides, change.line))
                    break
        return job

    def _more_seeds(self, templates: list[Job]) -> list[Job]:
        """The winners of a search keep their split and their options, whatever follows the seed in the files."""
        for key in self._keys:
            if key != "seed":
                raise InputError(
                    f"The winners of a search take only more seeds, as in 'seed=range(1,11)'. With another {key} they "
                    "would not be what it chose: start a new search."
                )
        pairs = wanted(templates, self._axes, self._keys)
        return [template.with_values({change.key: change.value for change in changes}) for template, changes in pairs]

    def _recomposed(self, templates: list[Job]) -> list[Job]:
        if FOLD not in self._keys and any(key.startswith(MAY_CHANGE_FOLDS) for key in self._keys):
            templates = with_folds_joined(templates, self._assembler)
        jobs = []
        for template, changes in wanted(templates, self._axes, self._keys):
            for job in self._recomposer.changed(template, changes):
                if not self._lacks_an_axis(job):
                    jobs.append(replace(job, typed=self._changed_keys(template, job)))
        return jobs

    def _lacks_an_axis(self, job: Job) -> bool:
        """As a `gat` made from a `gcn` does, in a sweep over `model.heads`. Those made from a `gat` stand for it."""
        options = job.config.flatten()
        lacking = [key for key in self._swept_keys if key in options and key not in (*job.swept, *self._keys, FOLD)]
        return any("." in key and self._is_always_swept(key) for key in lacking)

    def _is_always_swept(self, key: str) -> bool:
        return all(key in job.swept or key not in job.config.flatten() for job in self._old)

    def _changed_keys(self, template: Job, job: Job) -> tuple[str, ...]:
        """Only these must have an effect. What the template had was accepted with it."""
        before = values_of(template, self._keys)
        return tuple(key for key, value in values_of(job, self._keys).items() if value != before[key])

    def _unseen(self, jobs: list[Job]) -> list[int]:
        """The positions of those that repeat no run of the sweep, and none before them."""
        keys = [*self._keys, *self._swept_keys]
        seen = {identity(job, keys) for job in self._old}
        positions = []
        for position, job in enumerate(jobs):
            own = identity(job, keys)
            if own not in seen:
                seen.add(own)
                positions.append(position)
        return positions

    def _labelled(self, new: list[Job]) -> list[Job]:
        """The old jobs, and then the new ones."""
        jobs = [*self._old, *new]
        return [replace(job, swept=swept) for job, swept in zip(jobs, swept_values(jobs, self._keys), strict=True)]

    def _require_the_same_data(self, new: list[Job]) -> None:
        sources = {_source_of(job) for job in new}
        checked = set()
        for job, planned in zip(self._old, self._plan, strict=True):
            if planned.fingerprint and planned.fingerprint not in checked and _source_of(job) in sources:
                checked.add(planned.fingerprint)
                if self._assembler.record(job.config).fingerprint != planned.fingerprint:
                    raise InputError(
                        f"The data has changed since `{planned.job.name}` began, so new runs could not be compared "
                        "with it. Restore the data, or start a new sweep."
                    )


def _source_of(job: Job) -> str:
    return f"{job.config.dataset.choice} {spell(named_files(job.config))}"
