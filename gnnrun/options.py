"""Types for the arguments of components. Config values are checked against them before anything runs."""

import enum
import re
from typing import Annotated, Any, Literal

from pydantic import Field

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Unit = Annotated[float, Field(ge=0, le=1)]
Processes = Annotated[int, Field(ge=1, le=4096)]
Depth = Annotated[int, Field(ge=1, le=10_000)]
Width = Annotated[int, Field(ge=1, le=16_384)]
WeightDecay = NonNegative | Literal["auto"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Text(enum.Enum):
    """Marks an option whose value the command line takes as it was typed, whatever Hydra would make of it."""

    PATH = enum.auto()
    """It is also made absolute."""
    NAME = enum.auto()
    NAMES = enum.auto()
    """Commas make a list, and not a sweep."""
    BLANKS = enum.auto()
    """A list in which a number is a number, and anything else is text."""


FilePath = Annotated[str, Text.PATH]
Name = Annotated[str, Text.NAME]
"""Of a column, a class, an item or anything else in the user's data."""
Names = Annotated[list[str], Text.NAMES]

Normalization = Literal["none", "mean", "symmetric"]
Aggregation = Literal["sum", "mean", "max", "min", "set", "janossy"]
FixedSkip = Literal["none", "residual", "initial", "concat"]
"""The skip connections that have no weights of their own."""
Skip = Literal[FixedSkip, "learned"]
FeatureNorm = Literal["none", "batch", "layer", "pair"]
Pooling = Literal["sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff", "sensors"]

MODEL_OPTIONS: dict[str, Any] = {
    "layers": Depth,
    "hidden": Width,
    "dropout": Rate,
    "self_loops": bool,
    "normalization": Normalization,
    "aggregation": Aggregation,
    "skip": Skip,
    "feature_norm": FeatureNorm,
    "drop_edge": Rate,
    "pooling": Pooling,
}
"""The widest type that any of gnnrun's models and tasks gives each root option. A test keeps them within these."""
TRAINER_OPTIONS: dict[str, Any] = {"epochs": Natural, "lr": Positive, "weight_decay": WeightDecay}

ClassOrder = Literal["training", "sorted"]
"""`training` gives the model an output for each class of the training part, in an order that names do not change."""
LabelCopies = Literal["drop", "keep"]
RowOrder = Literal["content", "file"]
"""How rows are ordered where no id tells them apart."""
CellFormat = Literal["1,234.5", "1.234,5", "1234,5", "day first", "month first"]
"""How a column's numbers or dates are written. Those that are written as programs write them have none."""
Layout = Literal["auto", "plain"]
"""`plain` takes columns by the most usual names or else by position, and infers nothing more."""


def device_problems(name: object) -> list[str]:
    """What is wrong with the form of a device's name, if anything."""
    if isinstance(name, str) and re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        return []
    return [f"device={name} is not a device. Choose from: auto, cpu, cuda, cuda:N, mps."]
