"""Applying a model to a main meter, to estimate each appliance's power."""

from dataclasses import dataclass

from gnnrun.errors import listing
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor
from gnnrun.tasks.objectives.power import Power
from gnnrun.tasks.predictors.samples.predictor import PooledPredictor


@dataclass(frozen=True, eq=False, kw_only=True)
class PowerPredictor(PooledPredictor):
    preprocessor: SeriesPreprocessor
    objective: Power
    test_stride: int | None = 1

    @property
    def cut(self) -> Cut:
        return Cut(label_at="centre", test_stride=self.test_stride)

    def notes(self, data: Samples) -> list[str]:
        assert isinstance(data, SeriesSamples)
        notes = super().notes(data) + self.objective.notes()
        meters = self.preprocessor.state.sensors
        others = [name for name in data.windows.timeline.sensors if name not in meters]
        if others:
            notes.append(f"The input is {listing(meters)} alone. Left out {listing(others, 8)}: see task.meter.")
        return notes
