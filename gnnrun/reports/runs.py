"""A run as a report finds it: finished or not, whole or damaged."""

from dataclasses import dataclass, field
from typing import Any

from gnnrun.errors import listing
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.integrity import damaged_files
from gnnrun.store.job import Job
from gnnrun.store.result import Result


@dataclass(frozen=True)
class ReportedRun:
    job: Job
    folder: RunFolder
    result: Result | None
    """None if the run has not started, or if its result.json is damaged."""
    damaged_files: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, job: Job, folder: RunFolder) -> "ReportedRun":
        if not folder.exists:
            return cls(job, folder, None)
        try:
            result = folder.result()
        except Damaged:
            return cls(job, folder, None, ["result.json"])
        if result.status != "finished":
            return cls(job, folder, result)
        return FinishedRun(job, folder, result, damaged_files(folder.path, result))

    @property
    def name(self) -> str:
        return self.result.name if self.result else self.job.name

    @property
    def status(self) -> str:
        """That of result.json, or else `not started` or `damaged`. Scores stand as long as result.json is whole."""
        if self.result:
            return self.result.status
        return "damaged" if self.damaged_files else "not started"

    @property
    def error(self) -> str:
        """Why the run failed, if it did."""
        if self.result and self.result.error:
            return self.result.error
        return ""

    def damage_sentence(self) -> str:
        return f"{self.name} has missing or damaged files: {listing(self.damaged_files)}."

    def to_plain(self) -> dict[str, Any]:
        """result.json or what stands in for it, with the run's `folder`, and its `damaged_files` if there are any."""
        plain: dict[str, Any] = {"status": self.status, "name": self.name}
        if self.result:
            plain = self.result.to_plain()
        if self.damaged_files:
            plain["damaged_files"] = self.damaged_files
        plain["folder"] = self.folder.path
        return plain


@dataclass(frozen=True)
class FinishedRun(ReportedRun):
    """A run with scores. Its other files may be damaged."""

    result: Result
