"""Which epochs are timed: each encoder and task, on a small, a dense and a large input of the kind that it takes.

The large inputs are sized so that PyG's epoch takes about a second.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from benchmarks import generated

Inputs = dict[str, Callable[..., str]]
"""By name, what writes each input and returns the options that read it. A generated one can be given another `size`."""
PYG = "PyG at its best"
TORCH = "plain torch"
EDGE_FEATURES = "dataset.edge_features=[e0,e1,e2,e3]"


class Work(NamedTuple):
    model: str
    inputs: Inputs
    task: str = "node"
    options: str = ""
    against: str = PYG

    @property
    def line(self) -> str:
        task = "" if self.task == "node" else f"task={self.task}"
        return " ".join(filter(None, [f"model={self.model}", task, self.options]))


@cache
def _from_tables(dataset: str, make: Callable[..., generated.Tables], options: str, **sizes: int) -> str:
    return f"{generated.as_options(dataset, generated.saved(make(**sizes)))} {options}"


def _block_model(size: int, degree: int = 10) -> str:
    return f"dataset=sbm dataset.size={size} dataset.degree={degree} dataset.dimensions=64"


def _rich_networks(options: str) -> Inputs:
    write = partial(_from_tables, "csv", generated.rich_network, options)
    return {
        "2,000 nodes": partial(write, size=2000, degree=4),
        "2,000 nodes of degree 40": partial(write, size=2000, degree=40),
        "20,000 nodes": partial(write, size=20_000, degree=10),
    }


_collection = partial(_from_tables, "csv", generated.collection)
_graphs = partial(_collection, f"dataset.graph_id=graph {EDGE_FEATURES}")
_clouds = partial(_collection, "dataset.graph_id=graph dataset.coordinates=[x0,x1,x2]")
_activities = partial(_from_tables, "series", generated.series, "")
_traffic = partial(_from_tables, "series", partial(generated.series, with_label=False))
_meter = partial(_from_tables, "series", generated.meter)
_scans = partial(_from_tables, "scans", generated.scans, "")
_ratings = partial(_from_tables, "ratings", generated.ratings, "")

CORA: Inputs = {"Cora": lambda: "dataset=cora"}
LARGER: Inputs = {"Photo": lambda: "dataset=amazon_photo", "50,000 nodes": partial(_block_model, size=50_000)}
NETWORKS = CORA | LARGER
SMALLER_NETWORKS = CORA | {
    "2,000 nodes of degree 40": partial(_block_model, size=2000, degree=40),
    "10,000 nodes": partial(_block_model, size=10_000),
}
"""For work that would take many seconds an epoch on the others."""
SMALLEST_NETWORKS = CORA | {
    "1,000 nodes of degree 30": partial(_block_model, size=1000, degree=30),
    "5,000 nodes of degree 4": partial(_block_model, size=5000, degree=4),
}
"""For Graph U-Net, whose coarser graphs are nearly complete."""
BRIDGED = CORA | {"5,000 nodes": partial(_block_model, size=5000, degree=20)}
WITH_HUBS: Inputs = {
    "20,000 nodes with hubs": partial(
        _from_tables, "csv", generated.network_with_hubs, "dataset.directed=true", size=20_000
    )
}
TYPED = _rich_networks("dataset.node_type=kind dataset.edge_type=relation")
COLLECTIONS: Inputs = {
    "300 graphs of 20 nodes": partial(_graphs, size=300, nodes=20, degree=2),
    "100 graphs of 50 nodes of degree 20": partial(_graphs, size=100, nodes=50, degree=20),
}
MANY_GRAPHS: Inputs = {"3,000 graphs of 20 nodes": partial(_graphs, size=3000, nodes=20, degree=2)}
CLOUDS: Inputs = {
    "100 clouds of 30 points": partial(_clouds, size=100, nodes=30, degree=6),
    "50 clouds of 100 points of degree 30": partial(_clouds, size=50, nodes=100, degree=30),
    "40 clouds of 1,000 points": partial(_clouds, size=40, nodes=1000, degree=8),
}
ACTIVITIES: Inputs = {
    "1,000 steps of 5 sensors": partial(_activities, size=1000, sensors=5),
    "1,000 steps of 50 sensors": partial(_activities, size=1000, sensors=50),
    "10,000 steps of 5 sensors": partial(_activities, size=10_000, sensors=5),
}
TRAFFIC: Inputs = {
    "2,000 steps of 10 sensors": partial(_traffic, "graph.k=4", size=2000, sensors=10),
    "2,000 steps of 100 sensors of degree 30": partial(_traffic, "graph.k=30", size=2000, sensors=100),
    "4,000 steps of 200 sensors": partial(_traffic, "graph.k=4", size=4000, sensors=200),
}
METER = "dataset.label=[kettle,fridge] dataset.label_type=number dataset.window=61 graph=markov"
METERS: Inputs = {
    "5,000 steps": partial(_meter, METER, size=5000),
    "5,000 steps in 24 states": partial(_meter, f"{METER} graph.states=24", size=5000),
    "30,000 steps": partial(_meter, METER, size=30_000),
}
SCANS: Inputs = {
    "500 scans": partial(_scans, size=500),
    "500 scans that hear 60 points": partial(_scans, size=500, heard=60),
    "4,000 scans": partial(_scans, size=4000),
}
RATINGS: Inputs = {
    "100 users of 100 items": partial(_ratings, size=100, items=100, each=30),
    "300 users who rate half of 300 items": partial(_ratings, size=300, items=300, each=150),
    "600 users of 600 items": partial(_ratings, size=600, items=600, each=50),
}
USERS_AND_ITEMS = RATINGS | {"10,000 users of 3,000 items": partial(_ratings, size=10_000, items=3000, each=40)}

GCN = Work("gcn", NETWORKS)
ON_EACH_EDGE = [Work(model, NETWORKS) for model in ("gat", "gatv2", "mpnn")]
LAYERS = [
    GCN,
    *(Work(model, NETWORKS) for model in ("sage", "gin", "appnp")),
    *ON_EACH_EDGE,
    Work("gcnii", NETWORKS, options="layers=8"),
    Work("gcn", NETWORKS, options="drop_edge=0.3"),
    Work("gcn", CORA, options="layers=16"),
    Work("rgcn", {"AIFB": lambda: "dataset=aifb"}, options="model.bases=30", against="`FastRGCNConv`"),
]
NAMED = {"gine": PYG, "gated_gcn": PYG, "pna": PYG, "gps": PYG, "dmpnn": TORCH}
_with_edge_features = partial(_from_tables, "csv", generated.rich_network, EDGE_FEATURES, degree=10)
ENCODERS = [
    *(Work(model, COLLECTIONS, "graph", against=against) for model, against in NAMED.items()),
    *(
        Work(model, {f"{size:,} nodes": partial(_with_edge_features, size=size)}, against=NAMED[model])
        for model, size in {"gine": 10_000, "gated_gcn": 10_000, "pna": 10_000, "dmpnn": 10_000, "gps": 2000}.items()
    ),
    *(Work(model, NETWORKS) for model in ("tuned_sage", "simple", "sgc", "general", "filter", "filter_gnn")),
    Work("mlp", NETWORKS, against=TORCH),
    Work("graph_unet", SMALLEST_NETWORKS),
    *(Work(model, TYPED) for model in ("rgcn", "typed_gat")),
    Work("pointnet", CLOUDS, "graph"),
    Work("flat_mlp", COLLECTIONS | MANY_GRAPHS, "graph"),
    Work("graph_conv_lstm", ACTIVITIES, "graph", against=TORCH),
    *(Work(model, RATINGS, "rating", against=TORCH) for model in ("linear", "dense")),
]
LINKS = Work("gcn", NETWORKS, "link", "split=auto")
TASKS = [
    LINKS,
    Work("gcn", _rich_networks("dataset.edge_label=verdict"), "edge"),
    Work("gin", COLLECTIONS | MANY_GRAPHS, "graph"),
    Work("gcn", SMALLER_NETWORKS, "contrast"),
    Work("gcn", SMALLER_NETWORKS, "reconstruct"),
    Work("gcn", NETWORKS, "cluster", "task.method=modularity"),
    Work("node2vec", SMALLER_NETWORKS, "walks", against=TORCH),
    Work("filter_gnn", RATINGS, "rating"),
    Work("lightgcn", USERS_AND_ITEMS, "recommend"),
    Work("gcmc", USERS_AND_ITEMS, "completion"),
    Work("sage", TRAFFIC, "forecast"),
    Work("gcn", METERS, "disaggregate"),
    Work("sage", SCANS, "locate"),
]
ANOTHER_SHAPE = [work._replace(inputs=WITH_HUBS) for work in [*LAYERS, LINKS] if work.inputs is NETWORKS]
"""Nothing is tuned to this graph. It shows whether what was gained on the others holds."""
BRIDGE = [
    Work("pyg", BRIDGED, options=f"model.conv={conv}", against="a plain PyG script")
    for conv in ("GCNConv", "SAGEConv", "GATConv", "TransformerConv")
]
MEMORY = [work._replace(inputs=LARGER) for work in [GCN, *ON_EACH_EDGE]]
