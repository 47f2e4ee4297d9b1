"""Where a date lies in the day, the week and the year, as a point on a circle, so that 23:59 is next to 00:00."""

import numpy as np

from gnnrun.data.features.states import Cycle

DAY = 86_400
SECONDS: dict[Cycle, float] = {"time of day": DAY, "day of week": 7 * DAY, "time of year": 365.25 * DAY}
LEAST_COVERED = 0.85
"""Dates that cover less of a cycle say nothing about the rest of it, which new data would then meet unprepared."""
THURSDAY = 3
"""The weekday of 1 January 1970, with Monday as 0."""


def cycles_in(seconds: np.ndarray) -> list[Cycle]:
    """Those that the dates go through. Dates without a time have no time of day, and Mondays alone no weekday."""
    known = seconds[~np.isnan(seconds)]
    if not len(known):
        return []
    covered = [cycle for cycle, length in SECONDS.items() if np.ptp(known) >= LEAST_COVERED * length]
    if "day of week" in covered and _are_monthly(known):
        covered.remove("day of week")
    return [cycle for cycle in covered if np.ptp(_turns(known, cycle)) > 0]


def cycle_names(column: str, cycles: list[Cycle]) -> list[str]:
    return [f"{column}: {cycle} ({function})" for cycle in cycles for function in ("sin", "cos")]


def on_circles(seconds: np.ndarray, cycles: list[Cycle]) -> np.ndarray:
    """[rows, 2 × cycles]: the sine and the cosine for each. A blank gets the centre, which is 0 for both."""
    is_known = ~np.isnan(seconds)
    points = np.zeros((len(seconds), 2 * len(cycles)), dtype=np.float32)
    for position, cycle in enumerate(cycles):
        angle = 2 * np.pi * _turns(seconds[is_known], cycle)
        points[is_known, 2 * position] = np.sin(angle)
        points[is_known, 2 * position + 1] = np.cos(angle)
    return points


def _are_monthly(seconds: np.ndarray) -> bool:
    """Whether all are the first of a month, or all the last. They then stand for the month, and not for a day."""
    dates = (seconds // DAY).astype(np.int64).astype("datetime64[D]")
    return any((days == days.astype("datetime64[M]")).all() for days in (dates, dates + np.timedelta64(1, "D")))


def _turns(seconds: np.ndarray, cycle: Cycle) -> np.ndarray:
    """From 0 at midnight, on Monday or on 1 January, to just under 1."""
    days, time_of_day = np.divmod(seconds, DAY)
    if cycle == "time of day":
        return time_of_day / DAY
    if cycle == "day of week":
        return (days + THURSDAY) % 7 / 7
    dates = days.astype(np.int64).astype("datetime64[D]")
    return (dates - dates.astype("datetime64[Y]")).astype(np.int64) / 366
