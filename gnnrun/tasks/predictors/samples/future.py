"""What came after each window of a series."""

import numpy as np

from gnnrun.graphs.batching.series import SeriesSamples


class Future:
    """Of one `channel`. Indexed by windows, it gives the changes to forecast, which would be too many to store."""

    def __init__(self, samples: SeriesSamples, channel: int, horizon: int) -> None:
        series = samples.series
        self.horizon = horizon
        self.values = series.raw.values[:, :, channel]
        self._last_rows = samples.windows.label_rows
        self._stretch = series.raw.stretch
        self._filled = series.filled[:, :, channel]
        self._means = series.means[:, channel]

    def __getitem__(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors · horizon]"""
        return (self.readings(windows) - self.last_readings(windows)).reshape(len(windows), -1)

    def last_readings(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors, 1], as the model is given them."""
        values = self._filled[self._last_rows[windows]]
        return np.where(np.isnan(values), self._means, values)[:, :, None]

    def readings(self, windows: np.ndarray) -> np.ndarray:
        """[windows, sensors, horizon], with NaN beyond the window's stretch."""
        last = self._last_rows[windows, None]
        ahead = last + 1 + np.arange(self.horizon)
        rows = ahead.clip(max=len(self.values) - 1)
        is_there = (ahead == rows) & (self._stretch[rows] == self._stretch[last])
        return np.where(is_there[:, :, None], self.values[rows], np.nan).transpose(0, 2, 1)
