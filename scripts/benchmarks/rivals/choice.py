"""Which rival stands against each of conf/model and conf/task."""

from collections.abc import Callable
from functools import partial

from torch_geometric import nn as gnn

from benchmarks.rivals import batch_tasks, layers, models, network_tasks, unlabelled_tasks, user_items
from benchmarks.rivals.frame import Network, Rival, Sizes
from gnnrun.runs.experiment import Experiment

MODELS: dict[str, Callable[[Sizes], Network]] = {
    "appnp": models.APPNP,
    "dense": models.Dense,
    "dmpnn": models.DMPNN,
    "filter": layers.filters,
    "filter_gnn": layers.filters,
    "flat_mlp": models.FlatMLP,
    "gat": partial(layers.attention, gnn.GATConv),
    "gated_gcn": layers.gated_gcn,
    "gatv2": partial(layers.attention, layers.gatv2_conv),
    "gcmc": user_items.GCMC,
    "gcn": layers.gcn,
    "gcnii": models.GCNII,
    "general": layers.general,
    "gin": layers.gin,
    "gine": layers.gine,
    "gps": models.GPS,
    "graph_conv_lstm": models.GraphConvLSTM,
    "graph_unet": models.GraphUNet,
    "lightgcn": user_items.LightGCN,
    "linear": models.Dense,
    "mlp": layers.mlp,
    "mpnn": layers.mpnn,
    "node2vec": models.Table,
    "pna": layers.pna,
    "pointnet": layers.pointnet,
    "pyg": layers.plain,
    "rgcn": layers.rgcn,
    "sage": layers.sage,
    "sgc": models.SGC,
    "simple": layers.simple,
    "tuned_sage": layers.tuned_sage,
    "typed_gat": partial(layers.attention, gnn.GATConv, with_types=True),
}
TASKS: dict[str, Callable[[Experiment, Network], Rival]] = {
    "cluster": unlabelled_tasks.cluster,
    "completion": user_items.completion,
    "contrast": unlabelled_tasks.contrast,
    "disaggregate": batch_tasks.pooled,
    "edge": network_tasks.edge,
    "forecast": batch_tasks.forecast,
    "graph": batch_tasks.pooled,
    "link": network_tasks.link,
    "locate": batch_tasks.pooled,
    "node": network_tasks.node,
    "rating": batch_tasks.rating,
    "recommend": user_items.recommend,
    "reconstruct": unlabelled_tasks.reconstruct,
    "walks": unlabelled_tasks.walks,
}
IDLE = {"cluster": "task.contrast."}
"""The weights that a task draws and does not train."""


def rival_of(experiment: Experiment, model: str, task: str) -> Rival:
    """Refuses one that has another number of parameters than gnnrun's, since it would be another model."""
    rival = TASKS[task](experiment, MODELS[model](Sizes(experiment)))
    named = experiment.modules.named_parameters()
    ours = sum(weights.numel() for name, weights in named if not name.startswith(IDLE.get(task, ())))
    theirs = sum(weights.numel() for weights in rival.parameters)
    if ours != theirs:
        raise ValueError(f"model={model} task={task} has {ours:,} parameters, and its rival has {theirs:,}.")
    return rival
