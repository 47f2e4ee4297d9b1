"""`model=pyg`: a stack of any one of PyG's convolutions, or of a user's own."""

from dataclasses import replace
from typing import Any

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoding
from gnnrun.models.encoders.pyg.arguments import Facts, conv_class, has_inner_module
from gnnrun.models.encoders.pyg.layer import notes_on_inputs
from gnnrun.models.encoders.pyg.making import LayerMaker
from gnnrun.models.encoders.pyg.trial import INITIAL
from gnnrun.models.features import node_features
from gnnrun.models.layers.norm import reach_with_norm
from gnnrun.models.sparse import Linear
from gnnrun.models.stack import Stack
from gnnrun.options import FeatureNorm, Width


class PyGStack(Stack):
    """`conv` is a name from `gnnrun list conv`, or a class. `args` go to its constructor.

    A layer that reads the first layer's input `x_0` needs that at the hidden width, so an `entry` makes it first.
    """

    def __init__(
        self,
        *,
        conv: str | type,
        args: dict[str, Any] | None = None,
        in_channels: int,
        edge_channels: int = 0,
        relations: int = 0,
        node_types: int = 0,
        dimensions: int = 0,
        has_edge_weights: bool = False,
        has_mirrored_edges: bool = False,
        degree_histogram: tuple[int, ...] = (),
        hidden: Width = 16,
        feature_norm: FeatureNorm = "none",
        **stack: Any,
    ) -> None:
        facts = Facts(
            edge_channels, relations, node_types, dimensions, has_edge_weights, has_mirrored_edges, degree_histogram
        )
        maker = LayerMaker(conv_class(conv), {} if args is None else args, hidden, facts)
        behaviour = maker.behaviour
        reads_initial = INITIAL in maker.inputs
        super().__init__(
            maker.make,
            linear_output=maker.entry.linear_output or not maker.changes_width or reads_initial,
            needs_source_degrees=behaviour.hops != 1 or behaviour.needs_degrees,
            in_channels=hidden if reads_initial else in_channels,
            hidden=hidden,
            feature_norm=feature_norm,
            **stack,
        )
        self.entry = Linear(in_channels, hidden) if reads_initial else None
        self.name = maker.source.__name__
        self.inputs = maker.inputs
        self.behaviour = behaviour
        self.has_inner_mlp = has_inner_module(maker.source)

        num_layers = len(self.blocks)
        self.capabilities = replace(
            self.capabilities,
            floats_per_edge=sum(maker.floats_per_edge) // num_layers,
            floats_per_node=self.widths.mean_input if maker.changes_width else 0,  # Sparse features are made dense.
            reach=None if behaviour.hops is None else reach_with_norm(behaviour.hops * num_layers, feature_norm),
            why_no_reach=f"{self.name} reads more than a sampled neighbourhood holds."
            if behaviour.hops is None
            else "",
        )

    def forward(self, graph: Graph) -> Encoding:
        if self.entry is not None:
            initial = self.activation(self.entry(self.input_dropout(node_features(graph))))
            graph = replace(graph.with_features(initial), node_attributes={**graph.node_attributes, INITIAL: initial})
        return super().forward(graph)

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if self.has_inner_mlp:
            unused.pop("hidden", None)
        return unused

    def conflicts(self, graph: Graph) -> list[str]:
        has_negative_weight = graph.edge_weight is not None and bool((graph.edge_weight < 0).any())
        if has_negative_weight and not self.behaviour.takes_negative_weights:
            return [
                f"An edge has a negative weight, and {self.name} takes roots of sums of weights. Make the weights "
                "positive, or use model.conv=GraphConv."
            ]
        return []

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_inputs(self.name, self.inputs, graph)
