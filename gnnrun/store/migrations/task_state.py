"""Bringing an earlier release's preprocessing.pt up to today's format."""

from typing import Any


def upgrade_preprocessing(saved: dict[str, Any]) -> dict[str, Any]:
    """`saved` is the content of preprocessing.pt, which has no format number: what it lacks tells its age."""
    objective = saved["fitted"].get("objective", {})
    if "classes" in objective:
        objective.setdefault("positive", 1 if len(objective["classes"]) == 2 else None)
    return saved
