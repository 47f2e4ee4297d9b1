"""Making and checking the jobs that a sweep is to gain."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.fingerprints import fingerprint_now, what_changed
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.job import Job
from gnnrun.store.questions import named_files
from gnnrun.store.settings import EXTRAS, NAMING
from gnnrun.store.spelling import GROUPS, spell
from gnnrun.sweeps.checks import Checked, check_jobs
from gnnrun.sweeps.extending.labels import axes_of, group_option_axes, with_labels
from gnnrun.sweeps.extending.missing import missing_combinations, require_few_jobs
from gnnrun.sweeps.extending.recomposing import Recomposer
from gnnrun.sweeps.extending.request import Extension, axes_among, require_fresh_seeds
from gnnrun.sweeps.extending.templates import FOLD, as_asked_for, with_folds_joined
from gnnrun.sweeps.extending.values import ABSENT, comparable, identity, values_of
from gnnrun.tracking.filing import file_jobs

MAY_CHANGE_FOLDS = ("dataset", "split", "task", *NAMING)


class ExtendedPlan(NamedTuple):
    old: list[Planned]
    """The runs that there were, with their values of any new axis."""
    new: list[Checked]


class NewJobs:
    def __init__(
        self, plan: list[Planned], output_dir: Path, request: Extension, assembler: Assembler, reporter: Reporter
    ) -> None:
        self._plan = plan
        self._command = request.command
        self._assembler = assembler
        self._reporter = reporter
        self._recomposer = Recomposer(request.files, assembler.code, reporter)
        self._typed = request.files.axes([planned.job.config for planned in plan], assembler.code)
        typed_data_dir = self._typed.get("data_dir")
        data_dir = typed_data_dir[0].value if typed_data_dir else request.files.data_dir()
        self._old = as_asked_for(plan, output_dir, data_dir, keeps_data_dir=not typed_data_dir)
        self._old_axes = axes_of(self._old)
        self._typed_axes = axes_among(self._typed, self._old_axes)

    def find(self, only: RunFolder | None, trial_seeds: tuple[int, ...]) -> ExtendedPlan:
        """With `only`, new jobs are made from that run alone. With `trial_seeds`, the runs are a search's winners."""
        if trial_seeds:
            require_fresh_seeds(self._typed, self._typed_axes, trial_seeds)
            new = self._with_more_seeds(self._templates(only))
        else:
            self._old = [self._with_recovered_overrides(job) for job in self._old]
            new = self._recomposed(self._templates(only))
        new = [new[position] for position in self._positions_of_unseen(new)]
        if not new:
            self._require_no_new_extras()
            return ExtendedPlan(self._plan, [])
        self._require_the_same_data(new)
        if any(key.startswith("mlflow.") for key in self._typed):  # Otherwise they are filed as the old ones were.
            new = file_jobs(new, self._reporter.warn)
        return self._extended_by(self._checked(new))

    def _templates(self, only: RunFolder | None) -> list[Job]:
        return [job for job, planned in zip(self._old, self._plan, strict=True) if only in (None, planned.run)]

    def _with_recovered_overrides(self, job: Job) -> Job:
        """A typed axis may be a key of the user's own, of which the job's config says nothing."""
        for key, value in values_of(job, self._typed_axes).items():
            if value == ABSENT and key.partition(".")[0] not in GROUPS:
                line = self._recomposer.recover_override(job, key, self._typed[key])
                if line is not None:
                    job = replace(job, overrides=(*job.overrides, line))
        return job

    def _with_more_seeds(self, winners: list[Job]) -> list[Job]:
        """They keep their split and their options, whatever follows the seed in the files."""
        jobs = []
        for winner, changes in missing_combinations(winners, self._typed, self._typed_axes):
            jobs.append(winner.with_values({change.key: change.value for change in changes}))
        return jobs

    def _recomposed(self, templates: list[Job]) -> list[Job]:
        may_change_folds = any(key.startswith(MAY_CHANGE_FOLDS) for key in self._typed_axes)
        if may_change_folds and FOLD not in self._typed_axes:
            templates = with_folds_joined(templates, self._assembler)
        jobs = []
        for template, changes in missing_combinations(templates, self._typed, self._typed_axes):
            for job in self._recomposer.changed(template, changes):
                jobs.append(replace(job, typed=self._changed_keys(template, job)))
        return self._on_the_first_commands_axes(jobs)

    def _changed_keys(self, template: Job, job: Job) -> tuple[str, ...]:
        """Only these must have an effect. What the template had was accepted with it."""
        before = values_of(template, list(self._typed))
        after = values_of(job, list(self._typed))
        return tuple(key for key in self._typed if after[key] != before[key])

    def _on_the_first_commands_axes(self, jobs: list[Job]) -> list[Job]:
        """A sweep begun with `model.heads=2,4` wants no `gat` with the default, as one made from a `gcn` would be."""
        first_jobs = [job for job in self._old if job.command == self._old[0].command]
        axes = set(group_option_axes(first_jobs)) - set(self._typed_axes)
        return [job for job in jobs if axes.intersection(job.config.flatten()).issubset(job.swept)]

    def _positions_of_unseen(self, jobs: list[Job]) -> list[int]:
        """Of those that repeat no run of the sweep, and none before them."""
        axes = [*self._typed_axes, *self._old_axes]
        seen = {identity(job, axes) for job in self._old}
        positions = []
        for position, job in enumerate(jobs):
            own = identity(job, axes)
            if own not in seen:
                seen.add(own)
                positions.append(position)
        return positions

    def _checked(self, new: list[Job]) -> list[Checked]:
        """The checks refuse an axis that has no effect, so they need the labels. They also make a job for each fold."""
        _, new = self._labelled(new)
        checked = check_jobs(new, self._assembler, self._reporter)
        unseen = self._positions_of_unseen([item.job for item in checked])
        require_few_jobs(len(self._plan) + len(unseen))
        return [checked[position] for position in unseen]

    def _extended_by(self, checked: list[Checked]) -> ExtendedPlan:
        old_jobs, new_jobs = self._labelled([item.job for item in checked])
        extended = ExtendedPlan([], [])
        for planned, job in zip(self._plan, old_jobs, strict=True):
            relabelled = replace(planned.job, swept=job.swept, overrides=job.overrides)
            extended.old.append(replace(planned, job=relabelled))
        for item, job in zip(checked, new_jobs, strict=True):
            extended.new.append(item._replace(job=replace(job, command=self._command)))
        return extended

    def _labelled(self, new: list[Job]) -> tuple[list[Job], list[Job]]:
        """The old jobs and the new ones. A new `gat` shows its default `model.heads` if the old ones show theirs."""
        unlabelled = {key for job in new for key in job.config.flatten() if key not in job.swept}
        defaulted = [key for key in group_option_axes(self._old) if key in unlabelled]
        keys = dict.fromkeys([*self._typed_axes, *defaulted])
        jobs = with_labels([*self._old, *new], list(keys))
        return jobs[: len(self._old)], jobs[len(self._old) :]

    def _require_no_new_extras(self) -> None:
        """Where no job is added, a typed `refit=true` would do nothing."""
        for key in EXTRAS:
            present = {values_of(job, [key])[key] for job in self._old}
            for change in self._typed.get(key, []):
                if comparable(change.value) not in present:
                    raise InputError(
                        f"{change.line} holds only for new jobs, and all of these are there already. To train a run "
                        f"again with it, use: gnnrun RUN/config.yaml {change.line}"
                    )

    def _require_the_same_data(self, new: list[Job]) -> None:
        sources = {_source_of(job) for job in new}
        checked = set()
        for job, planned in zip(self._old, self._plan, strict=True):
            if planned.fingerprint and planned.fingerprint not in checked and _source_of(job) in sources:
                checked.add(planned.fingerprint)
                fingerprint = fingerprint_now(job.config, self._assembler)
                if fingerprint != planned.fingerprint:
                    changed = what_changed(planned.fingerprint, fingerprint, job.config)
                    raise InputError(
                        f"{changed} has changed since `{planned.job.name}` began, so new runs could not be compared "
                        "with it. Restore it, or start a new sweep."
                    )


def _source_of(job: Job) -> str:
    return f"{job.config.dataset.choice} {spell(named_files(job.config))}"
