"""Types for the arguments of components. Config values are checked against them before anything runs."""

from typing import Annotated, Literal

from pydantic import Field

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Unit = Annotated[float, Field(ge=0, le=1)]
Depth = Annotated[int, Field(ge=1, le=10_000)]
Width = Annotated[int, Field(ge=1, le=16_384)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]

Normalization = Literal["none", "mean", "symmetric"]
Aggregation = Literal["sum", "mean", "max", "min", "set", "janossy"]
Skip = Literal["none", "residual", "initial", "concat"]
FeatureNorm = Literal["none", "batch", "layer", "pair"]
Pooling = Literal["sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff"]
