"""What is fitted on a network or a collection, and saved with the run."""

from dataclasses import dataclass
from typing import Literal

from gnnrun.data.features.states import FeatureState
from gnnrun.graphs.preprocessors.links import LinkState
from gnnrun.graphs.transforms.joining import TransformState


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkState:
    kind: Literal["network"] = "network"
    features: FeatureState
    is_structural: bool
    """Whether the nodes have no features of their own, and get degrees and the like."""
    node_types: list[str]
    links: LinkState
    label_copies: list[str]
    """The features that were left out."""
    transformed: TransformState | None = None

    @property
    def feature_names(self) -> list[str]:
        """Of all the columns that the model gets."""
        return self.features.names if self.transformed is None else self.transformed.feature_names

    @property
    def own_feature_names(self) -> list[str]:
        """Of the columns that come before the encodings."""
        if self.transformed is None or self.transformed.scaling is None:
            return self.feature_names
        return self.feature_names[: -len(self.transformed.scaling.names)]
