"""PyG's convolutions by name: what those that work need beyond their signatures, and why the others cannot work.

It imports neither torch nor PyG, so `gnnrun list conv` is quick.
"""

from dataclasses import dataclass, field
from typing import Any

from gnnrun.errors import InputError, suggest

NEEDS = {
    "edge_attr": "edge features or weights",
    "edge_type": "edge types",
    "node_type": "node types",
    "pos": "coordinates",
}
"""The inputs that some data lacks, in words."""


@dataclass(frozen=True)
class Entry:
    summary: str = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    """For arguments that PyG requires, and that are the user's to choose."""
    needs: tuple[str, ...] = ()
    """The keys of `NEEDS` that it cannot do without."""
    linear_output: bool = False
    """Whether it is unfit to be the output layer, as it ends in an activation or cannot have every width."""
    withheld: tuple[str, ...] = ()
    passed_on: tuple[str, ...] = ()
    """These two are as in `PyGLayer`."""


EDGE_FEATURES = ("edge_attr",)
EDGE_TYPES = ("edge_type",)
COORDINATES = ("pos",)
PNA_DEFAULTS = {"aggregators": ["mean", "min", "max", "std"], "scalers": ["identity", "amplification", "attenuation"]}
HEAT_DEFAULTS = {"edge_type_emb_dim": 8, "edge_attr_emb_dim": 8}

CONVOLUTIONS = {
    "AGNNConv": Entry("Attention by cosine similarity."),
    "AntiSymmetricConv": Entry("A stable step of a differential equation, around GCNConv.", passed_on=("edge_weight",)),
    "APPNP": Entry("Personalised PageRank over K hops.", {"K": 10, "alpha": 0.1}),
    "ARMAConv": Entry("Auto-regressive moving-average filters.", linear_output=True),
    "CGConv": Entry("Gated messages from both ends and the edge, made for crystals."),
    "ChebConv": Entry("K Chebyshev polynomials of the Laplacian.", {"K": 2}),
    "ClusterGCNConv": Entry("A mean over neighbours with a stronger diagonal."),
    "DirGNNConv": Entry("One SAGEConv along the edges, and one against them."),
    "EdgeConv": Entry("An MLP of each node and its difference from a neighbour."),
    "EGConv": Entry("Each node's own mix of a few basis filters.", linear_output=True),
    "FAConv": Entry("Signed attention, which keeps high frequencies.", withheld=("edge_weight",)),
    "FastRGCNConv": Entry("RGCNConv in one pass, with more memory.", needs=EDGE_TYPES),
    "FeaStConv": Entry("Feature-steered filters."),
    "FiLMConv": Entry("The target scales and shifts each message.", linear_output=True),
    "GATConv": Entry("Graph attention."),
    "GatedGraphConv": Entry("A GRU over summed messages.", {"num_layers": 1}),
    "GATv2Conv": Entry("Graph attention whose ranking depends on the target."),
    "GCN2Conv": Entry("GCNII's layer, with an initial residual.", {"alpha": 0.1}),
    "GCNConv": Entry("The graph convolution of Kipf and Welling."),
    "GENConv": Entry("DeeperGCN's softmax aggregation, then an MLP."),
    "GeneralConv": Entry("The layer of the GNN design space."),
    "GINConv": Entry("An MLP of the sum over neighbours."),
    "GINEConv": Entry("GINConv with edge features.", needs=EDGE_FEATURES),
    "GMMConv": Entry("Gaussian kernels over edge features.", {"kernel_size": 3}, needs=EDGE_FEATURES),
    "GPSConv": Entry("GINConv or GINEConv beside attention over the whole graph.", passed_on=EDGE_FEATURES),
    "GraphConv": Entry("One linear map of the node, and one of its neighbours' sum."),
    "HEATConv": Entry("Attention over typed edges.", HEAT_DEFAULTS, needs=("edge_attr", "edge_type", "node_type")),
    "LEConv": Entry("Sums of differences, which find local extrema."),
    "LGConv": Entry("LightGCN's propagation, without weights."),
    "MFConv": Entry("Neural fingerprints: a linear map for each degree."),
    "MixHopConv": Entry("Several powers of the adjacency side by side."),
    "NNConv": Entry("An MLP turns each edge's features into a matrix.", needs=EDGE_FEATURES),
    "PDNConv": Entry("GCNConv with learned edge weights.", {"hidden_channels": 16}, needs=EDGE_FEATURES),
    "PNAConv": Entry("Several aggregations, each scaled by the degree.", PNA_DEFAULTS, linear_output=True),
    "PointGNNConv": Entry("Point-GNN's layer, with learned offsets.", needs=COORDINATES),
    "PointNetConv": Entry("The largest of an MLP of neighbours and their offsets.", needs=COORDINATES),
    "PointTransformerConv": Entry("Attention for each channel, with offsets.", needs=COORDINATES),
    "ResGatedGraphConv": Entry("Messages through learned gates."),
    "RGATConv": Entry("Attention with a linear map for each edge type.", needs=EDGE_TYPES),
    "RGCNConv": Entry("A linear map for each edge type.", needs=EDGE_TYPES),
    "SAGEConv": Entry("GraphSAGE's layer."),
    "SGConv": Entry("K rounds of GCN propagation, then one linear map."),
    "SimpleConv": Entry("An aggregation alone, without weights."),
    "SSGConv": Entry("The mean of K rounds of GCN propagation.", {"alpha": 0.1}),
    "TAGConv": Entry("A polynomial of degree K in the adjacency."),
    "TransformerConv": Entry("Dot-product attention over neighbours."),
    "WLConvContinuous": Entry("The mean of a node and its neighbours' mean."),
}

OWN_NEIGHBOURS = "It finds its own neighbours, with the compiled extra pyg-lib."
CUGRAPH = "It needs NVIDIA's compiled cugraph-ops."
DICTIONARIES = "It takes a dictionary of graphs. For typed graphs, use RGCNConv, RGATConv or model=typed_gat."

REFUSED = {
    "CuGraphGATConv": f"{CUGRAPH} Use GATConv.",
    "CuGraphRGCNConv": f"{CUGRAPH} Use RGCNConv.",
    "CuGraphSAGEConv": f"{CUGRAPH} Use SAGEConv.",
    "DNAConv": "It reads the embeddings of all earlier layers at once. skip=concat comes nearest.",
    "DynamicEdgeConv": f"{OWN_NEIGHBOURS} Use EdgeConv with graph=knn.",
    "FusedGATConv": "It needs the compiled package dgNN. Use GATConv.",
    "GravNetConv": f"{OWN_NEIGHBOURS} Use EdgeConv with graph=knn.",
    "HANConv": DICTIONARIES,
    "HeteroConv": DICTIONARIES,
    "HGTConv": DICTIONARIES,
    "HypergraphConv": "It takes hyperedges, and an edge here joins two nodes.",
    "MeshCNNConv": "It takes the edges of a triangle mesh, each with exactly four neighbours.",
    "PANConv": "It needs the compiled extra torch-sparse. Use TAGConv.",
    "PPFConv": "It needs a surface normal for each point. Use PointNetConv.",
    "SignedConv": "It takes positive and negative edges apart. Give the sign as an edge type, and use RGCNConv.",
    "SplineConv": "It needs the compiled extra pyg-lib. Use GMMConv.",
    "SuperGATConv": "It trains its attention with a loss of its own, on edges that it draws. Use GATv2Conv.",
    "WLConv": "It hashes whole numbers, and has no gradient. Use WLConvContinuous.",
    "XConv": f"{OWN_NEIGHBOURS} Use PointNetConv with graph=knn.",
}


def require_listed(name: str) -> None:
    if name in REFUSED:
        raise InputError(f"model.conv={name} cannot be used. {REFUSED[name]}")
    if name not in CONVOLUTIONS:
        raise InputError(
            f"model.conv={name} is not one of the layers in `gnnrun list conv`. {suggest(name, list(CONVOLUTIONS))} "
            "Name a class of your own as MODULE.CLASS."
        )
