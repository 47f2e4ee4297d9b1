"""What the options `aggregation`, `self_loops` and `normalization` mean together."""

from dataclasses import dataclass
from typing import Literal

from gnnrun.data.graph import Graph
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import SparseMatrix
from gnnrun.options import Aggregation, Normalization

Reduction = Literal["sum", "max", "min", "set", "janossy"]

NARROWEST_SET_MLP = 32
"""The least hidden width of the MLPs of `aggregation=set`. An output layer can be so narrow that all its ReLUs die."""
FLOATS_TO_SORT = 8
"""What the sorted edges and their chunks take for each edge, counted in floats."""


@dataclass(frozen=True)
class Neighbourhood:
    """How a node gathers its messages: each is multiplied by its entry of the `operator`, and then comes a `reduction`.

    A mean is a sum with normalised weights. If a `normalization` is given, it takes the place of the aggregation, and
    the messages are summed with its weights.
    """

    aggregation: Aggregation
    self_loops: bool
    normalization: Normalization | None

    @property
    def operator_normalization(self) -> Normalization:
        if self.normalization is not None:
            return self.normalization
        return "mean" if self.aggregation == "mean" else "none"

    @property
    def reduction(self) -> Reduction:
        if self.normalization is not None or self.aggregation == "mean":
            return "sum"
        return self.aggregation

    @property
    def sums(self) -> bool:
        return self.reduction in ("sum", "set")

    @property
    def takes_extreme(self) -> bool:
        return self.reduction in ("max", "min")

    @property
    def is_random(self) -> bool:
        return self.reduction == "janossy"

    @property
    def needs_degrees(self) -> bool:
        return self.operator_normalization != "none"

    @property
    def needs_source_degrees(self) -> bool:
        return self.operator_normalization == "symmetric"

    def operator(self, graph: Graph) -> SparseMatrix:
        return propagation(graph, self.self_loops, self.operator_normalization, summed=self.sums)

    def has_unit_weights(self, graph: Graph) -> bool:
        """Whether every entry of the operator is 1, so that no message needs to be multiplied."""
        is_grown = self.sums and graph.sampled is not None
        return graph.edge_weight is None and graph.message_scale is None and not self.needs_degrees and not is_grown

    def unused_options(self) -> dict[str, str]:
        if self.normalization is None:
            return {}
        return {"aggregation": f"normalization={self.normalization} sums the neighbours with its own weights"}

    def floats_per_edge(self, width: int) -> int:
        """What aggregating messages of this width keeps for each edge, by measurement."""
        if self.reduction == "janossy":
            return 16 * width + 60  # The LSTM's kernel pads narrow rows.
        return FLOATS_TO_SORT if self.takes_extreme else 0

    def floats_per_node(self, width: int) -> int:
        """What aggregating messages of this width keeps for each node, by measurement."""
        if self.reduction == "set":
            return 8 * max(width, NARROWEST_SET_MLP)
        return 12 * width if self.reduction == "janossy" else 0

    def floats_per_own_message(self, width: int) -> int:
        """`floats_per_edge`, where each edge has a message of its own."""
        return max(self.floats_per_edge(width), FLOATS_TO_SORT)
