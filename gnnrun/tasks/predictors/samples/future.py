"""What came after each window of a series."""

import numpy as np

from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.tasks.objectives.interval import Forecasts

WINDOWS_AT_A_TIME = 1000


class Future:
    """Of one `channel`. Indexed by windows, it gives the changes to forecast, which would be too many to store."""

    def __init__(self, samples: SeriesSamples, channel: int, horizon: int) -> None:
        series = samples.series
        self.horizon = horizon
        self.values = series.raw.values[:, :, channel]
        self._last_rows = samples.windows.label_rows
        self._window = series.raw.window
        self._stretch = series.raw.stretch
        self._filled = series.filled[:, :, channel]
        self._means = series.means[:, channel]
        self._needs_a_reading = samples.windows.cut.fill == "last"

    def __getitem__(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors · horizon]"""
        return (self.readings(windows) - self.last_readings(windows)).reshape(len(windows), -1)

    def last_readings(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors, 1], as the model is given them."""
        values = self._filled[self._last_rows[windows]]
        return np.where(np.isnan(values), self._means, values)[:, :, None]

    def forecasts(self, windows: np.ndarray, changes: np.ndarray) -> Forecasts:
        """`changes` with what their intervals need to know of each window. Blanks count as no calm steps."""
        last_rows = self._last_rows[windows]
        total = np.zeros((len(windows), self._filled.shape[1]))
        num_readings = np.zeros_like(total)
        staleness = np.full_like(total, np.nan)
        for back in reversed(range(self._window)):
            rows = last_rows - back
            is_read = ~np.isnan(self.values[rows])
            staleness[is_read] = back
            num_readings += is_read
            if back < self._window - 1:
                total += np.nan_to_num(np.abs(self._filled[rows] - self._filled[rows - 1]))
        return Forecasts(changes, total / np.maximum(num_readings - 1, 1), staleness)

    def readings(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors, horizon], with NaN beyond the window's stretch and for a sensor that is still unread."""
        return np.where(self._is_unread(windows)[:, :, None], np.nan, self._ahead(windows))

    def num_after_no_reading(self, windows: np.ndarray) -> int:
        """How many targets `readings` leaves out because their sensor is still unread."""
        affected = windows[self._is_unread(windows).any(axis=1)]
        count = 0
        for start in range(0, len(affected), WINDOWS_AT_A_TIME):
            batch = affected[start : start + WINDOWS_AT_A_TIME]
            readings = self._ahead(batch)[self._is_unread(batch)]
            count += int(np.count_nonzero(~np.isnan(readings)))
        return count

    def _is_unread(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors]. A change from a mean that stands in for the last reading would swamp the real ones."""
        return np.isnan(self._filled[self._last_rows[windows]]) & self._needs_a_reading

    def _ahead(self, windows: np.ndarray) -> np.ndarray:
        last = self._last_rows[windows, None]
        ahead = last + 1 + np.arange(self.horizon)
        rows = ahead.clip(max=len(self.values) - 1)
        is_there = (ahead == rows) & (self._stretch[rows] == self._stretch[last])
        return np.where(is_there[:, :, None], self.values[rows], np.nan).transpose(0, 2, 1)
