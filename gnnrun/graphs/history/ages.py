"""How long ago something happened, as a number that a model can read."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.features.contracts import DateSpelling
from gnnrun.tables.times import SECONDS_PER_DAY

NO_AGE = 2.5
"""For what has no time, or never happened: just beyond the oldest."""


@dataclass(frozen=True, kw_only=True)
class AgeScale:
    """It follows the training data, so the unit of time changes nothing."""

    step: float
    """The usual gap between two moments."""
    span: float

    @classmethod
    def of(cls, moments: np.ndarray) -> "AgeScale":
        """`moments` are distinct and in order."""
        if len(moments) < 2:
            return cls(step=1.0, span=1.0)
        return cls(step=float(np.median(np.diff(moments))), span=float(moments[-1] - moments[0]))

    def __call__(self, age: np.ndarray) -> np.ndarray:
        """From −2 for just now to 2 for the whole span of training or more, on a log scale."""
        share = np.log1p(age.clip(0, self.span) / self.step) / np.log1p(self.span / self.step)
        return np.where(np.isfinite(age), 4 * share - 2, NO_AGE).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class DateScale:
    """A column of dates other than the row's time, such as a birthday, or the day on which an order was returned.

    A table that was saved today holds dates that earlier examples could not know. So each is blank until it has passed.
    """

    spelling: DateSpelling
    centre: float
    deviation: float

    @classmethod
    def of(cls, dates: np.ndarray, spelling: DateSpelling, now: float) -> "DateScale":
        passed = _log_age(now - dates[dates < now], spelling)
        if not len(passed):
            return cls(spelling=spelling, centre=0.0, deviation=1.0)
        return cls(spelling=spelling, centre=float(passed.mean()), deviation=max(float(passed.std()), 0.1))

    def __call__(self, dates: np.ndarray, now: np.ndarray) -> np.ndarray:
        """[rows, 2]: whether the date has passed, and how long ago. One without a time of day passes with its day."""
        has_passed = dates < now
        if self.spelling != "plain":
            has_passed &= (dates % SECONDS_PER_DAY != 0) | (dates + SECONDS_PER_DAY <= now)
        age = (_log_age(np.where(has_passed, now - dates, 0), self.spelling) - self.centre) / self.deviation
        return np.stack([has_passed, has_passed * age.clip(-5, 5)], axis=1, dtype=np.float32)


def _log_age(age: np.ndarray, spelling: DateSpelling) -> np.ndarray:
    return np.log1p(age if spelling == "plain" else age / SECONDS_PER_DAY)


def log_count(count: np.ndarray) -> np.ndarray:
    return (np.log1p(count) / 2).astype(np.float32)
