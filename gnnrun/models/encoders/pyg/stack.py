"""`model=pyg`: a stack of any one of PyG's convolutions, or of a user's own."""

from dataclasses import replace
from typing import Any

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoding
from gnnrun.models.encoders.pyg.arguments import Facts, conv_class, has_inner_module
from gnnrun.models.encoders.pyg.layer import RELATIVE_WORK, notes_on_inputs
from gnnrun.models.encoders.pyg.making import LayerMaker
from gnnrun.models.encoders.pyg.norms import conflicts_of_norms
from gnnrun.models.encoders.pyg.on_samples import with_full_degrees
from gnnrun.models.encoders.pyg.room import GPS_ROWS_PER_NODE, gps_layers, require_room_for_attention
from gnnrun.models.encoders.pyg.trial import INITIAL
from gnnrun.models.features import node_features
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.norm import reach_with_norm
from gnnrun.models.sparse import Linear
from gnnrun.models.stack import Stack
from gnnrun.options import FeatureNorm, Rate, Width


class PyGStack(Stack):
    """`conv` is a name from `gnnrun list conv`, or a class. `args` go to its constructor.

    A layer that reads the first layer's input `x_0` needs that at the hidden width, so `initial_projection` makes it.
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
        input_dropout: Rate | None = None,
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
            needs_source_degrees=behaviour.hops != 1 or behaviour.on_sample is with_full_degrees,
            in_channels=hidden if reads_initial else in_channels,
            hidden=hidden,
            feature_norm=feature_norm,
            input_dropout=None if reads_initial else input_dropout,  # Then the stack's input is not the features.
            **stack,
        )
        self.initial_projection = Linear(in_channels, hidden) if reads_initial else None
        if reads_initial and input_dropout is not None:
            self.feature_dropout = Dropout(input_dropout)
        else:
            self.feature_dropout = self.input_dropout
        self.name = maker.source.__name__
        self.inputs = maker.inputs
        self.behaviour = behaviour
        self.has_inner_mlp = has_inner_module(maker.source)
        self.has_one_head = maker.has_one_head

        num_layers = len(self.blocks)
        rows_per_node = 1 if maker.changes_width else 0  # Sparse features are made dense.
        if gps_layers(self):
            rows_per_node = GPS_ROWS_PER_NODE
        self.capabilities = replace(
            self.capabilities,
            relative_work=RELATIVE_WORK,
            floats_per_edge=sum(maker.floats_per_edge) // num_layers,
            floats_per_node=rows_per_node * self.widths.mean_input,
            reach=None if behaviour.hops is None else reach_with_norm(behaviour.hops * num_layers, feature_norm),
            why_no_reach=behaviour.why_no_reach(self.name),
            note_on_sampling=behaviour.note_on_sampling(self.name),
        )

    def forward(self, graph: Graph) -> Encoding:
        if self.initial_projection is not None:
            initial = self.activation(self.initial_projection(self.feature_dropout(node_features(graph))))
            graph = replace(graph.with_features(initial), node_attributes={**graph.node_attributes, INITIAL: initial})
        return super().forward(graph)

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if self.has_inner_mlp:
            unused.pop("hidden", None)
        if self.output_projection is None and len(self.blocks) == 1:
            unused["model.args.concat"] = "with layers=1 the only layer gives the output, and so averages its heads"
        elif self.has_one_head:
            unused["model.args.concat"] = "the layer has one head"
        return unused

    def conflicts(self, graph: Graph) -> list[str]:
        require_room_for_attention(self, graph, f"model.conv={self.name}", "model.args.heads")
        if graph.batch is not None and any(layer.attn_type == "performer" for layer in gps_layers(self)):
            return [
                "PyG's Performer also attends to the padding of a batch, so a graph's prediction would depend on the "
                "other graphs. Leave out model.args.attn_type."
            ]
        has_negative_weight = graph.edge_weight is not None and bool((graph.edge_weight < 0).any())
        if has_negative_weight and not self.behaviour.takes_negative_weights:
            return [
                f"An edge has a negative weight, and {self.name} takes roots of sums of weights. Make the weights "
                "positive, or use model.conv=GraphConv."
            ]
        return conflicts_of_norms(self, self.name, graph)

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_inputs(self.name, self.inputs, graph)
