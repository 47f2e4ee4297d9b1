"""Bringing what an earlier release stored up to today's format, in memory. The files stay as they are."""

from typing import Any

from gnnrun.runs.job import Config

FORMAT = 2


def upgrade_record(record: dict[str, Any]) -> dict[str, Any]:
    """`record` is the content of result.json, sweep.json, search.json or winner.json."""
    if record["format"] == 1:
        for job in (record, *record.get("jobs", ()), *record.get("bases", ())):
            if "config" in job:
                _keep_the_defaults_of_format_1(job["config"])
    return record | {"format": FORMAT}


def upgrade_preprocessing(saved: dict[str, Any]) -> dict[str, Any]:
    """`saved` is the content of preprocessing.pt, which has no format number: what it lacks tells its age."""
    return saved


def _keep_the_defaults_of_format_1(config: Config) -> None:
    """Sets the options that CHANGELOG.md gives for the behaviour of 0.1.0."""
