"""The explanation probe: on data whose labels come from planted motifs, do the edge masks find those motifs?"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.errors import InputError
from gnnrun.options import Count
from gnnrun.probes.explanation.explain import explain
from gnnrun.probes.probed import Probed, Trained
from gnnrun.probes.reachability import require_messages
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.objectives.metrics import roc_auc
from gnnrun.tasks.task import Task

MOTIF_CLASS = "motif"
"""The label by which a data set marks the links of its motifs."""
NO_MOTIFS = "The explanation probe needs a node task on data whose true motifs are known, such as dataset=ba_shapes."


class Motifs(NamedTuple):
    """The nodes and the undirected edges that lie on a motif, by their ids."""

    nodes: np.ndarray
    edges: set[frozenset[str]]


def check_explanation(trained: Trained) -> None:
    _known_motifs(trained.task)
    require_messages("explanation", trained.task.graph, trained.encoder, needs_gradient=True)


def explanation(trained: Trained, *, nodes: Count = 80, steps: Count = 60) -> Probed:
    """Explains this many `nodes` on motifs. The metric is the masks' ROC AUC, pooled over all edges in their reach."""
    task = trained.task
    motifs = _known_motifs(task)
    assert isinstance(task, NodeTask)
    model = task.model_with(trained.encoder)

    tables = []
    for node in np.random.default_rng(0).permutation(motifs.nodes)[:nodes]:
        target = task.predictor.explanation_target(model, task.data, node)
        edges = explain(target, steps=steps).tables["edges"]
        pairs = zip(edges["source"], edges["target"], strict=True)
        is_on_motif = [frozenset(pair) in motifs.edges for pair in pairs]
        tables.append(edges[["source", "target", "mask"]].assign(node=node, motif=is_on_motif))
    table = pd.concat(tables)
    return Probed({"roc_auc": roc_auc(table["motif"].to_numpy(), table["mask"].to_numpy())}, table)


def _known_motifs(task: Task) -> Motifs:
    if not isinstance(task, NodeTask):
        raise InputError(NO_MOTIFS)
    network = task.data.network
    labels = None if network.links is None else network.links.labels
    if labels is None or labels.classes is None or MOTIF_CLASS not in labels.classes:
        raise InputError(NO_MOTIFS)
    index = network.link_index[:, labels.values == labels.classes.index(MOTIF_CLASS)]
    return Motifs(nodes=network.ids[np.unique(index)], edges={frozenset(pair) for pair in network.ids[index.T]})
