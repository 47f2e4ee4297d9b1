"""What a run saves so that its predictor and model can be rebuilt without its data."""

import functools
from dataclasses import asdict, dataclass
from typing import Any

import torch
from pydantic import ConfigDict, TypeAdapter, with_config

from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.preprocessors.kinds import PreprocessorState, preprocessor_for
from gnnrun.graphs.transforms.pipeline import NO_STEPS, Pipeline
from gnnrun.models.model import Shape
from gnnrun.tasks.objectives.kinds import ObjectiveState, objective_for
from gnnrun.tasks.predictors.predictor import Predictor


@with_config(ConfigDict(arbitrary_types_allowed=True))
@dataclass(frozen=True, eq=False, kw_only=True)
class PredictorState:
    preprocessor: PreprocessorState
    objective: ObjectiveState | None
    options: dict[str, Any]
    shape: Shape | None
    """Runs of 0.1.0 saved none. Their model is built when it meets data."""

    @classmethod
    def of(cls, predictor: Predictor, shape: Shape) -> "PredictorState":
        return cls(
            preprocessor=predictor.preprocessor.state,
            objective=None if predictor.objective is None else predictor.objective.state,
            options=predictor.options(),
            shape=shape,
        )

    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain containers."""
        return asdict(self)

    @classmethod
    def from_state_dict(cls, saved: dict[str, Any]) -> "PredictorState":
        """Raises pydantic's `ValidationError` if something is missing or of the wrong type."""
        return _adapter().validate_python(saved)

    def restore(
        self, predictor_class: type[Predictor], builder: Builder, device: torch.device, pipeline: Pipeline = NO_STEPS
    ) -> Predictor:
        options = {name: self.options[name] for name in predictor_class.option_names() if name in self.options}
        return predictor_class(
            preprocessor=preprocessor_for(self.preprocessor, builder, pipeline),
            objective=None if self.objective is None else objective_for(self.objective, device),
            device=device,
            **options,
        )


@functools.cache
def _adapter() -> TypeAdapter:
    return TypeAdapter(PredictorState)
