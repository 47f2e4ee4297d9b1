"""A hypothesis strategy for small graphs with any mix of the fields that a `Graph` can have."""

import torch
from hypothesis import strategies as st

from gnnrun.data.graph import Graph, Members, SampledFrom, Sensors

# Some are shared between levels, some are PyG's own, and some mislead a guess from the name.
ATTRIBUTE_NAMES = st.sets(st.sampled_from(["time", "pe", "edge_time", "y", "pos", "ptr", "num_nodes"]), max_size=3)


def some_of(draw, fields):
    return {name: value for name, value in fields.items() if draw(st.booleans())}


def edges(draw, num_nodes):
    """The edges, and their optional fields. There are often as many as nodes, which hides whose a row is."""
    num_edges = draw(st.sampled_from([0, 1, num_nodes, num_nodes, 6]))
    edge_index = torch.randint(num_nodes, (2, num_edges))
    fields = some_of(
        draw,
        {
            "edge_weight": torch.rand(num_edges),
            "edge_attr": torch.randn(num_edges, 2),
            "edge_type": torch.randint(2, (num_edges,)),
            "message_scale": torch.rand(num_edges),
        },
    )
    if not draw(st.booleans()):
        return {"edge_index": edge_index, **fields}
    mirrored = {name: torch.cat([values, values]) for name, values in fields.items()}
    return {"edge_index": torch.cat([edge_index, edge_index.flip(0)], 1), "undirected": True, **mirrored}


@st.composite
def graphs(draw, batched=None):
    torch.manual_seed(draw(st.integers(0, 99)))
    num_nodes = draw(st.integers(1, 5))
    x = torch.randn(num_nodes, draw(st.integers(0, 3)))
    if x.numel() > 0 and draw(st.booleans()):
        x = x.to_sparse()

    fields = edges(draw, num_nodes)
    num_edges = fields["edge_index"].shape[1]
    fields |= some_of(
        draw,
        {
            "node_type": torch.randint(2, (num_nodes,)),
            "pos": torch.randn(num_nodes, 2),
            "loop_scale": torch.rand(num_nodes),
            "members": Members(most_nodes=9, share_edges=True),
            "sensors": Sensors(torch.randint(7, (num_nodes,)), num_identities=7, steps=3, channels=1),
            "sampled": SampledFrom(torch.rand(num_nodes, 5), hops=((1, 0), (num_nodes, num_edges))),
        },
    )
    # There are more types, and more graphs, than the codes show.
    if "edge_type" in fields:
        fields["num_relations"] = 4
    if "node_type" in fields:
        fields["num_node_types"] = 3
    if batched is None:
        batched = draw(st.booleans())
    if batched:
        fields |= {"batch": torch.randint(2, (num_nodes,)).sort().values, "num_graphs": 3}

    graph_values = st.sampled_from(["text", 3, torch.randn(1), torch.randn(num_nodes), torch.randn(num_edges, 2)])
    return Graph(
        x=x,
        node_attributes={name: torch.randn(num_nodes, 2) for name in sorted(draw(ATTRIBUTE_NAMES))},
        edge_attributes={name: torch.randn(num_edges) for name in sorted(draw(ATTRIBUTE_NAMES))},
        graph_attributes={name: draw(graph_values) for name in sorted(draw(ATTRIBUTE_NAMES))},
        **fields,
    )
