"""What drove one prediction: masks on the input, optimised to be small and to keep the output as it was.

GNNExplainer raises the chance of the predicted class instead, which a mask can do by pushing the input somewhere new.

PyG's explainer hooks into its own layers, which these models do not use.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import scale_features
from gnnrun.models.model import Model
from gnnrun.models.numbering import pair_numbers
from gnnrun.options import Count
from gnnrun.probes.probed import Probed
from gnnrun.probes.reachability import TRIALS, Reaction, random_scales, reaction_to, why_no_messages
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.objectives.metrics import roc_auc
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.task import Task
from gnnrun.training.adam import Adam

KINDS = ("features", "edges", "nodes")
SIZE_WEIGHT, RATE = 2.0, 0.1
FEW = {"features": 10, "edges": 100, "nodes": 100}
"""A mask's size is its mean, as if it had at least this many entries."""
NONE_IN_REACH = {
    "features": "every feature that this prediction reads is zero.",
    "edges": "no edge leads to this prediction.",
    "nodes": "this prediction reads no other node.",
}
WITHOUT_EFFECT = {
    "features": "this prediction does not follow the values in graph.x as they are scaled.",
    "edges": "scaling the messages does not move this prediction.",
    "nodes": "this prediction does not follow other nodes' rows of graph.x as they are scaled.",
}
Masks = dict[str, Tensor]


@dataclass(frozen=True)
class Explanation:
    """`tables` hold each kind's mask, strongest first. `fidelity` has, for each kind, the prediction's value with only
    the top ones of that kind, and without them. A kind that was not asked for has an empty table and no fidelity."""

    outcome: Outcome
    value: float
    tables: dict[str, pd.DataFrame]
    fidelity: dict[str, tuple[float, float]]
    focus: list[int]


class Masking:
    """One mask for each feature, each node, and each pair of joined nodes. Edge masks scale normalised messages.

    `free` marks what can affect the prediction at all. The rest, and the nodes asked about, keep a mask of 1.
    """

    def __init__(self, subject: ExplanationTarget) -> None:
        self.subject, graph = subject, subject.graph
        self.pairs = pair_numbers(graph)
        edges = (
            torch.ones_like(self.pairs, dtype=torch.bool) if subject.edges_in_reach is None else subject.edges_in_reach
        )
        self.ends = graph.edge_index.new_zeros(2, len(self.pairs.unique())).index_copy(
            1, self.pairs, graph.edge_index.sort(0).values
        )
        nodes = (
            torch.ones(graph.num_nodes, dtype=torch.bool, device=edges.device)
            if subject.nodes_in_reach is None
            else subject.nodes_in_reach.clone()
        )
        self.free = {
            "features": graph.x.index_select(0, nodes.nonzero().squeeze(1)).abs().sum(0).to_dense() > 0,
            "edges": torch.bincount(self.pairs[edges], minlength=self.ends.shape[1]) > 0,
            "nodes": nodes.index_fill(0, graph.edge_index.new_tensor(list(subject.focus)), False),
        }

    def output(self, masks: Masks) -> Tensor:
        """`masks` hold values for the free entries of some kinds."""
        full = {
            kind: torch.ones_like(self.free[kind], dtype=torch.float32).masked_scatter(self.free[kind], mask)
            for kind, mask in masks.items()
        }
        graph: Graph = self.subject.graph
        if "features" in full or "nodes" in full:
            graph = scale_features(graph, full.get("nodes"), full.get("features"))
        return self.subject.output(
            graph.with_edges(message_scale=full["edges"][self.pairs]) if "edges" in full else graph
        )

    def table(self, kind: str, mask: Tensor | None) -> pd.DataFrame:
        """The free entries by name, strongest first. It has no rows without a mask."""
        values = np.empty(0, dtype=np.float32) if mask is None else mask.cpu().numpy()
        free = self.free[kind].nonzero().squeeze(1).cpu().numpy()[: len(values)]
        names = np.array(self.subject.node_names, dtype=object)
        if kind == "edges":
            source, target = self.ends.cpu().numpy()[:, free]
            columns = {"source": names[source], "target": names[target], "source_index": source, "target_index": target}
        elif kind == "nodes":
            columns = {"node": names[free], "index": free}
        else:
            columns = {"feature": np.array(self.subject.feature_names, dtype=object)[free]}
        return pd.DataFrame(columns | {"mask": values}).sort_values("mask", ascending=False, kind="stable")

    def has_effect(self, kind: str) -> bool:
        """Whether masks of this kind move the output, and have a gradient to be optimised by."""
        generator = torch.Generator().manual_seed(0)
        for _ in range(TRIALS):
            masks = random_scales(int(self.free[kind].sum()), generator, self.pairs.device)
            reaction = reaction_to(lambda values: self.output({kind: values}), masks, torch.ones_like(masks))
            if reaction is Reaction.WITH_GRADIENT:
                return True
        return False

    def optimise(self, outcome: Outcome, kinds: tuple[str, ...], steps: int) -> Masks:
        logits = {
            kind: torch.full((int(self.free[kind].sum()),), 2.0, device=self.pairs.device, requires_grad=True)
            for kind in kinds
        }
        optimizer = Adam([{"params": list(logits.values()), "weight_decay": 0.0}], RATE)
        means = {kind: torch.zeros_like(values) for kind, values in logits.items()}
        with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
            for _ in range(steps):
                masks = {kind: values.sigmoid() for kind, values in logits.items()}
                size = sum(mask.sum() / max(len(mask), FEW[kind]) for kind, mask in masks.items())
                optimizer.zero_grad()
                (outcome.distance(self.output(masks)) + SIZE_WEIGHT * size).backward(inputs=list(logits.values()))
                optimizer.step()
                # Masks end near 0 or 1. Their mean over the steps also ranks them, by how long they held out.
                for kind, mask in masks.items():
                    means[kind] += mask.detach() / steps
        return means


def kinds_left_out(subject: ExplanationTarget, model: Model, graph: Graph) -> dict[str, str]:
    """The kinds whose masks would all come out equal, each with the reason."""
    masking, reasons = Masking(subject), {}
    only_the_task_reads_edges = model.head.reads_edges and not model.encoder.capabilities.reads_edges
    if subject.graph.num_edges and graph.num_edges and not only_the_task_reads_edges:
        cause = why_no_messages(graph, model.encoder, needs_gradient=True)
        if cause:
            reasons["edges"] = cause
    for kind in KINDS:
        if kind in reasons:
            continue
        if not masking.free[kind].any():
            reasons[kind] = NONE_IN_REACH[kind]
        elif not masking.has_effect(kind):
            reasons[kind] = WITHOUT_EFFECT[kind]
    return reasons


@torch.no_grad()
def explain(subject: ExplanationTarget, top: int = 5, steps: int = 60, kinds: tuple[str, ...] = KINDS) -> Explanation:
    masking, output = Masking(subject), subject.output(subject.graph)
    outcome = subject.outcome(output)
    masks = masking.optimise(outcome, kinds, steps)
    tables = {kind: masking.table(kind, masks.get(kind)) for kind in KINDS}
    fidelity = {}
    for kind, mask in masks.items():
        chosen = torch.zeros_like(mask).index_fill(0, mask.argsort(descending=True, stable=True)[:top], 1)
        fidelity[kind] = (
            outcome.value(masking.output({kind: chosen})),
            outcome.value(masking.output({kind: 1 - chosen})),
        )
    return Explanation(outcome, outcome.value(output), tables, fidelity, list(subject.focus))


def known_motifs(task: Task) -> tuple[np.ndarray, set[frozenset[str]]]:
    """The nodes on motifs, and the motifs' edges."""
    links = task.data.network.links if isinstance(task, NodeTask) else None
    if (
        not isinstance(task, NodeTask)
        or links is None
        or links.labels is None
        or "motif" not in (links.labels.classes or ())
    ):
        raise InputError(
            "The explanation probe needs a node task on data whose true motifs are known, such as dataset=ba_shapes."
        )
    index = links.index[:, links.labels.values == (links.labels.classes or ()).index("motif")]
    return np.unique(index), set(map(frozenset, task.data.network.ids[index.T]))


def explanation(task: Task, encoder: Encoder, *, nodes: Count = 80, steps: Count = 60) -> Probed:
    """How well the edge masks of `explain` find the true motifs: ROC AUC over the edges in reach of some motif
    nodes."""
    on_motif, motif_edges = known_motifs(task)
    assert isinstance(task, NodeTask)
    tables = []
    for name in task.data.network.ids[np.random.default_rng(0).permutation(on_motif)[:nodes]]:
        edges = explain(
            task.predictor.explanation_target(task.model_with(encoder), task.data, name), steps=steps
        ).tables["edges"]
        truth = [frozenset(pair) in motif_edges for pair in zip(edges["source"], edges["target"], strict=True)]
        tables.append(edges[["source", "target", "mask"]].assign(node=name, motif=truth))
    table = pd.concat(tables)
    return Probed({"roc_auc": roc_auc(table["motif"].to_numpy(), table["mask"].to_numpy())}, table)
